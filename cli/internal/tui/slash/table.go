package slash

// Commands is the table behind the menu, /help and docs/commands.md, in the order that they show. A
// row without Needs requires an open conversation.
var Commands = []Command{
	{Name: "help", Category: "General", Needs: Nothing, About: "List the commands and the keys"},

	{
		Name: "clear", Aliases: []string{"new"}, Category: "Session", Needs: IdleConversation,
		About: "Start a new conversation; terminals run on",
	},
	{
		Name: "reset", Category: "Session", Needs: IdleConversation,
		About: "Start a new conversation and stop the terminals",
	},
	{Name: "resume", Usage: "[ID]", Category: "Session", Needs: Nothing, About: "Go on with a saved conversation"},
	{Name: "rename", Usage: "TITLE", Category: "Session", About: "Give this conversation a title"},
	{Name: "fork", Category: "Session", Needs: IdleConversation, About: "Go back to an earlier prompt, in a copy"},
	{Name: "compact", Usage: "[FOCUS]", Category: "Session", About: "Summarise the older part of the context now"},
	{Name: "context", Category: "Session", About: "Show what fills the model's context"},
	{Name: "copy", Category: "Session", About: "Copy the last reply"},
	{Name: "export", Usage: "[PATH]", Category: "Session", About: "Save the conversation as Markdown"},

	{Name: "plan", Usage: "[REQUEST]", Category: "Work", About: "Plan before changing anything, or stop planning"},
	{
		Name: "diff", Usage: "[BASE]", Category: "Work", Needs: Nothing,
		About: "Show the uncommitted changes, or the branch's",
	},
	{
		Name: "review", Usage: "[BASE]", Category: "Work", Needs: IdleConversation,
		About: "Review the uncommitted changes, or the branch",
	},
	{Name: "undo", Category: "Work", Needs: IdleConversation, About: "Take back the latest turn's file changes"},
	{Name: "redo", Category: "Work", Needs: IdleConversation, About: "Reverse the latest undo or rewind"},
	{
		Name: "rewind", Usage: "[TURN]", Category: "Work", Needs: IdleConversation,
		About: "Take the files and the conversation back",
	},
	{Name: "init", Category: "Work", About: "Have the agent draft AGENTS.md"},
	{Name: "image", Aliases: []string{"img"}, Usage: "PATH", Category: "Work", Needs: Nothing, About: "Attach an image"},
	{Name: "paste", Category: "Work", Needs: Nothing, About: "Attach the image on the clipboard"},
	{Name: "images", Usage: "[clear]", Category: "Work", Needs: Nothing, About: "List or drop the attached images"},
	{
		Name: "terminals", Usage: "[list|attach ID|stop ID]", Category: "Work", Needs: Nothing,
		About: "List, step into or stop running terminals",
	},
	{Name: "agents", Usage: "[NAME]", Category: "Work", About: "List the subagents, and read one's transcript"},
	{Name: "detach", Category: "Work", About: "Leave fx, with the turn running in the background"},

	{
		Name: "mcp", Usage: "[list|add|remove|path|reload|auth|logout|trust|resource|prompt]", Category: "Extend",
		About: "Browse and manage the MCP servers",
	},
	{
		Name: "skills", Usage: "[list|show NAME|add SOURCE|create NAME|remove NAME|path]", Category: "Extend",
		About: "Browse, install or write skills",
	},
	{Name: "hooks", Category: "Extend", About: "List the hooks, and decide about those that are pending"},

	{Name: "model", Aliases: []string{"models"}, Usage: "[ID or query]", Category: "Model", About: "Choose the model"},
	{Name: "effort", Usage: "[LEVEL]", Category: "Model", About: "Choose how hard the model reasons"},
	{Name: "fast", Usage: "[on|off]", Category: "Model", About: "Turn the faster, more expensive tier on or off"},
	{
		Name: "provider", Aliases: []string{"setup", "login"}, Usage: "[NAME]", Category: "Model", Needs: Nothing,
		About: "Choose the provider, sign in, or give a key",
	},
	{Name: "logout", Usage: "[vercel|codex|grok]", Category: "Model", Needs: Nothing, About: "Sign out"},
	{
		Name: "usage", Aliases: []string{"cost"}, Usage: "[today|7d|month]", Category: "Model", Needs: Nothing,
		About: "Show tokens and cost by model and day",
	},
	{
		Name: "credits", Aliases: []string{"balance"}, Category: "Model", Needs: Nothing,
		About: "Show the Gateway's balance",
	},

	{
		Name: "permissions", Category: "Access",
		Usage: "[ask|auto|full-access|reset|remember allow|deny TOOL JSON|revoke ID]",
		About: "Show or change what runs without asking",
	},
	{
		Name: "allowlist", Category: "Access",
		Usage: "[view [effective|local|user]|[local|user] add|remove KIND PATTERN|[local|user] reset KIND]",
		About: "Show or change the saved allow rules",
	},
	{Name: "sandbox", Usage: "[os|none]", Category: "Access", About: "Confine this workspace's commands, or not"},
	{
		Name: "workspace", Usage: "[list|add PATH|remove PATH|clear]", Category: "Access",
		About: "List or change the additional folders",
	},
	{Name: "add-dir", Usage: "PATH", Category: "Access", About: "The same as /workspace add"},
	{Name: "shell", Usage: "reload", Category: "Access", About: "Read the shell's start-up files again"},

	{
		Name: "settings", Aliases: []string{"config"}, Usage: "[NAME [VALUE]]", Category: "Settings",
		About: "Change how fx looks and behaves",
	},
	{
		Name: "statusline", Usage: "[context|session|workspace|sandbox]", Category: "Settings",
		About: "Show or hide a part of the status line",
	},
	{Name: "sound", Usage: "[on|off|max]", Category: "Settings", About: "Turn notifications on or off"},

	{Name: "status", Category: "General", About: "Show the configuration and the conversation's id"},
	{Name: "stats", Category: "General", About: "Count turns, tool calls and tokens"},
	{Name: "version", Category: "General", Needs: Nothing, About: "Show the version"},
	{Name: "trace", Category: "General", Needs: Nothing, About: "Save a private diagnostic report"},
	{Name: "feedback", Category: "General", Needs: Nothing, About: "Say how to send feedback"},
	{Name: "quit", Aliases: []string{"exit"}, Category: "General", Needs: Nothing, About: "Leave fx"},
}
