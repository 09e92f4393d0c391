package actors

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// State is the part of an actor's status that a program may act on.
type State int

// The states of an actor.
const (
	Idle State = iota
	Working
	// WaitingForUser means that the actor cannot go on until a person answers.
	WaitingForUser
)

// Status is what an actor is doing.
type Status struct {
	State State
	// Label says the same to a person, as in "streaming". No code may depend on it.
	Label string
	// Calls are the tool calls that an agent is carrying out.
	Calls []Call
}

// Call names a tool call to a person.
type Call struct {
	Tool    string
	Action  string
	Subject string
}

// StatusReporter is an actor that can say what it is doing. Any other counts as Working.
type StatusReporter interface{ Status() Status }

// Node is an actor and those below it, at about one moment.
type Node struct {
	Kind     string
	Name     string
	Status   Status
	Children []Node
}

// Inspect returns the system's tree of actors, with children in the order of their starts.
func (s *System) Inspect(ctx context.Context) Node {
	node, _ := inspectTree(ctx, s.top)
	return node
}

// inspectTree also reports whether the actor at the top is still there.
func inspectTree(ctx context.Context, top *cell) (Node, bool) {
	found, err := AskRetrying(ctx, Ref[any]{top}, &inspect{})
	node := Node{Kind: top.spec.kind, Name: top.spec.name, Status: found.status}

	for _, child := range found.children {
		if below, ok := inspectTree(ctx, child); ok {
			node.Children = append(node.Children, below)
		}
	}
	return node, err == nil
}

// inspect is answered by the cell, and never reaches the actor.
type inspect struct{ Request[any, inspection] }

type inspection struct {
	status   Status
	children []*cell
}

func (c *cell) inspect() inspection {
	found := inspection{status: Status{State: Working, Label: "running"}}
	if c.behavior != nil {
		found.status = c.behavior.status()
	}

	byOrder := func(a, b *cell) int { return cmp.Compare(a.order, b.order) }
	found.children = slices.SortedFunc(maps.Values(c.children), byOrder)
	return found
}
