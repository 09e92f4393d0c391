package conversation

// This file turns a prompt into its record. That reads files and stores images, so it runs on the
// sender's goroutine, where an error can also be returned at once.

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/tool/images"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const maxPromptIDBytes = 128

func (c *Conversation) preparePrompt(ctx context.Context, given messages.Prompt) (*record.Prompt, error) {
	if err := config.CheckPrompt(given.Text); err != nil {
		return nil, err
	}

	id := string(given.ID)
	// Line changes any text that is too long, or has line breaks or control characters.
	if text.Line(id, maxPromptIDBytes) != id {
		return nil, &messages.Error{
			Code:    messages.CodeInvalidArgs,
			Message: fmt.Sprintf("a prompt's ID must be one line of text, of up to %d bytes", maxPromptIDBytes),
		}
	}

	body := &record.Prompt{ID: given.ID, Text: given.Text, Shown: given.Shown}

	for _, path := range given.Paths {
		body.Scopes = append(body.Scopes, foldersAbove(c.deps.Workspace, path)...)
	}
	for _, file := range given.Files {
		body.Files = append(body.Files, record.File(file))
	}
	for _, image := range given.Images {
		stored, err := c.storeImage(image)
		if err != nil {
			return nil, err
		}
		body.Images = append(body.Images, stored)
	}
	return body, c.expand(ctx, body)
}

// loadSkills returns the skills that a prompt names, and tells the user of them.
func (c *Conversation) loadSkills(prompt string) []record.File {
	loaded, names, failures := c.deps.Skills.Mentioned(prompt, c.Setup().Limits)

	if len(names) > 0 {
		c.deps.Publish(messages.Notice{Topic: "skills", Text: "Skills loaded: " + strings.Join(names, ", ")})
	}
	for _, failure := range failures {
		c.deps.Publish(messages.Notice{Text: "a skill is not loaded: " + failure.Error()})
	}
	return loaded
}

// foldersAbove returns the folders between the workspace and a file, outermost first. Their
// instructions apply to a prompt about that file.
func foldersAbove(w *workspace.Workspace, path string) []string {
	path, _ = w.ShellPaths().Resolve(path)

	var folders []string
	for dir := filepath.Dir(path); dir != w.Root() && workspace.Within(w.Root(), dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}

	slices.Reverse(folders)
	return folders
}

func (c *Conversation) storeImage(given messages.Image) (record.Image, error) {
	image, err := images.Prepare(given)
	if err != nil {
		return record.Image{}, err
	}

	blob, err := c.deps.Blobs.Put(image.Data)
	if err != nil {
		return record.Image{}, &messages.Error{
			Code:    messages.CodeSaveFailed,
			Message: "cannot save the image " + image.Name + ": " + err.Error(),
		}
	}
	return record.Image{Path: image.Name, MediaType: images.MediaType(image.Data), Blob: blob}, nil
}
