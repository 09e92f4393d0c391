//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fx/fx/test/scripted"
)

// tools returns calls of the tools that one agent offers by default. Where it has no tool for something,
// the call is the shell command that a model would write.
type tools struct {
	shell func(command string) scripted.Call
	// read takes count lines from the line first on, which counts from 1, or the whole file if count is 0.
	read   func(path string, first, count int) scripted.Call
	search func(word string) scripted.Call
	// edit takes a change of whole lines.
	edit  func(change) scripted.Call
	write func(path, content string) scripted.Call
}

// withLines adds a range of lines to a call, under the names that its tool has for the two numbers.
func withLines(call scripted.Call, firstName string, first int, countName string, count int) scripted.Call {
	if count == 0 {
		return call
	}
	return call.With(firstName, strconv.Itoa(first)).With(countName, strconv.Itoa(count))
}

// absolute is for the tools that ask for absolute paths.
func absolute(workspace, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return workspace + "/" + path
}

// searchWith names the folder, because ripgrep otherwise searches a standard input that is not a terminal.
func searchWith(shell func(string) scripted.Call) func(string) scripted.Call {
	return func(word string) scripted.Call { return shell("rg -n " + word + " .") }
}

func fxTools(string) tools {
	return tools{
		shell: scripted.Shell,
		read: func(path string, first, count int) scripted.Call {
			return withLines(scripted.Read(path), "start_line", first, "line_count", count)
		},
		search: func(word string) scripted.Call { return scripted.Tool("grep_files", "pattern", word) },
		edit:   func(c change) scripted.Call { return scripted.Edit(c.path, c.old, c.replacement) },
		write:  scripted.Write,
	}
}

// codexTools does everything through the shell, where Codex provides the command apply_patch.
func codexTools(string) tools {
	shell := func(command string) scripted.Call {
		return scripted.Tool("exec_command", "cmd", command).With("yield_time_ms", "30000")
	}
	patch := func(lines ...string) scripted.Call {
		return shell("apply_patch <<'EOF'\n" + scripted.PatchText(lines...) + "\nEOF")
	}
	marked := func(mark, text string) string {
		return mark + strings.ReplaceAll(text, "\n", "\n"+mark)
	}

	return tools{
		shell: shell,
		read: func(path string, first, count int) scripted.Call {
			if count == 0 {
				return shell("cat " + path)
			}
			return shell(fmt.Sprintf("sed -n %d,%dp %s", first, first+count-1, path))
		},
		search: searchWith(shell),
		edit: func(c change) scripted.Call {
			return patch("*** Update File: "+c.path, "@@", marked("-", c.old), marked("+", c.replacement))
		},
		write: func(path, content string) scripted.Call {
			return patch("*** Add File: "+path, marked("+", strings.TrimSuffix(content, "\n")))
		},
	}
}

func piTools(string) tools {
	shell := func(command string) scripted.Call { return scripted.Tool("bash", "command", command) }

	return tools{
		shell: shell,
		read: func(path string, first, count int) scripted.Call {
			return withLines(scripted.Tool("read", "path", path), "offset", first, "limit", count)
		},
		search: searchWith(shell),
		edit: func(c change) scripted.Call {
			edit := scripted.Tool("", "oldText", c.old, "newText", c.replacement)
			return scripted.Tool("edit", "path", c.path).With("edits", "["+edit.Arguments+"]")
		},
		write: func(path, content string) scripted.Call {
			return scripted.Tool("write", "path", path, "content", content)
		},
	}
}

func crushTools(string) tools {
	return tools{
		shell: func(command string) scripted.Call {
			return scripted.Tool("bash", "command", command, "description", "a step")
		},
		read: func(path string, first, count int) scripted.Call {
			// Crush counts lines from 0.
			return withLines(scripted.Tool("view", "file_path", path), "offset", first-1, "limit", count)
		},
		search: func(word string) scripted.Call { return scripted.Tool("grep", "pattern", word) },
		edit: func(c change) scripted.Call {
			return scripted.Tool("edit", "file_path", c.path, "old_string", c.old, "new_string", c.replacement)
		},
		write: func(path, content string) scripted.Call {
			return scripted.Tool("write", "file_path", path, "content", content)
		},
	}
}

func opencodeTools(workspace string) tools {
	onFile := func(name, path string, pairs ...string) scripted.Call {
		return scripted.Tool(name, append([]string{"filePath", absolute(workspace, path)}, pairs...)...)
	}

	return tools{
		shell: func(command string) scripted.Call { return scripted.Tool("bash", "command", command) },
		read: func(path string, first, count int) scripted.Call {
			return withLines(onFile("read", path), "offset", first, "limit", count)
		},
		search: func(word string) scripted.Call { return scripted.Tool("grep", "pattern", word) },
		edit: func(c change) scripted.Call {
			return onFile("edit", c.path, "oldString", c.old, "newString", c.replacement)
		},
		write: func(path, content string) scripted.Call { return onFile("write", path, "content", content) },
	}
}

func claudeTools(workspace string) tools {
	shell := func(command string) scripted.Call { return scripted.Tool("Bash", "command", command) }
	onFile := func(name, path string, pairs ...string) scripted.Call {
		return scripted.Tool(name, append([]string{"file_path", absolute(workspace, path)}, pairs...)...)
	}

	return tools{
		shell: shell,
		read: func(path string, first, count int) scripted.Call {
			return withLines(onFile("Read", path), "offset", first, "limit", count)
		},
		search: searchWith(shell),
		edit: func(c change) scripted.Call {
			return onFile("Edit", c.path, "old_string", c.old, "new_string", c.replacement)
		},
		write: func(path, content string) scripted.Call { return onFile("Write", path, "content", content) },
	}
}
