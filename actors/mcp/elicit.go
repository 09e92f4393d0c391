package mcp

// This file handles elicitation, which is MCP's word for a server's questions to a person. A server
// either has the person fill in a form, or visit an address in a browser.
//
// Each question belongs to an operation, which is one request of fx's that is in flight. Dialer.Inputs
// lists the kinds of question that the front end can show. If it is nil, there is no person at all:
// the questions are collected, and the request fails with InputRequired. If it is empty, a person is
// there but cannot be asked.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
)

const (
	answerTimeout = 30 * time.Minute
	// maxQuestions is the limit for one operation. It lets a server answer a request ten times over
	// with 32 questions each time.
	maxQuestions     = 320
	maxQuestionBytes = 64 << 10
)

// These are the kinds of input, as in Dialer.Inputs.
const (
	inputForm = "form"
	inputURL  = "url"
)

// These are the actions with which a question can be answered.
const (
	actionAccept  = "accept"
	actionDecline = "decline"
	actionCancel  = "cancel"
)

// questionStage tells apart the two questions of a required visit: first whether the person agrees to
// it, and then whether it is done. Any other question is asked only once.
type questionStage int

const (
	firstAsking questionStage = iota
	askingIfDone
)

var errVisitComplete = errors.New("the server has seen the visit")

// InputRequired is the failure of a request that needs a person, where there is none. Its text is
// the server's questions as JSON.
type InputRequired struct {
	Type     string                       `json:"resultType"`
	Requests map[string]*sdk.ElicitParams `json:"inputRequests"`
}

func (i *InputRequired) Error() string { return string(encodeSDK(*i)) }

// elicitationCapabilities returns what a server is told that it may ask, or nil for nothing. Where
// nobody is there it may ask anything, so that a call can report what it would have needed.
func elicitationCapabilities(inputs []string) *sdk.ElicitationCapabilities {
	if inputs == nil {
		inputs = []string{inputForm, inputURL}
	}
	if len(inputs) == 0 {
		return nil
	}

	capabilities := &sdk.ElicitationCapabilities{}
	if slices.Contains(inputs, inputForm) {
		capabilities.Form = &sdk.FormElicitationCapabilities{}
	}
	if slices.Contains(inputs, inputURL) {
		capabilities.URL = &sdk.URLElicitationCapabilities{}
	}
	return capabilities
}

// onElicit answers a server's question.
func (c *connection) onElicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	// A question that comes as the result of a request has that request's context.
	if op, ok := ctx.Value(operationKey{}).(*operation); ok {
		result, err := c.ask(ctx, op, request.Params, firstAsking)
		if err == nil && c.dialer.Inputs == nil {
			// Any answer would make the SDK send the request again.
			return nil, errors.New("nobody is there to ask")
		}
		return result, err
	}

	// Any other question names no request, and is taken to be about the newest one.
	running := c.operations.all()
	if len(running) == 0 {
		return &sdk.ElicitResult{Action: actionCancel}, nil
	}
	return c.ask(ctx, running[len(running)-1], request.Params, firstAsking)
}

// ask puts one question to a person, unless it cannot or must not be asked.
func (c *connection) ask(
	ctx context.Context, op *operation, params *sdk.ElicitParams, stage questionStage,
) (*sdk.ElicitResult, error) {
	op.asking.Lock()
	defer op.asking.Unlock()

	question := messages.InputNeeded{
		Call:    op.caller.Call,
		Server:  c.server.Name,
		Message: params.Message,
		URL:     params.URL,
		Waiting: stage == askingIfDone,
	}
	isForm := params.URL == ""
	if isForm {
		question.Schema = string(wire.Marshal(params.RequestedSchema))
	}

	op.questions++
	size := len(question.Schema) + len(question.Message) + len(question.URL)
	secret := secretField(question.Schema)
	switch {
	case op.questions > maxQuestions || size > maxQuestionBytes:
		return nil, errors.New("it asks for too much input")
	case secret != "":
		return nil, fmt.Errorf("fx refuses a form that asks for a secret, as the field %.80q does; "+
			"the server must ask for it on a web page", secret)
	case c.dialer.Inputs == nil:
		op.unanswered[fmt.Sprint("input_", op.questions)] = params
		return &sdk.ElicitResult{Action: actionCancel}, nil
	case !canAsk(c.dialer.Inputs, params.URL):
		return &sdk.ElicitResult{Action: actionDecline}, nil
	}

	answer := c.awaitAnswer(ctx, op, question)
	if answer.Action != actionAccept && answer.Action != actionDecline {
		return &sdk.ElicitResult{Action: actionCancel}, nil
	}

	result := &sdk.ElicitResult{Action: answer.Action}
	if isForm && answer.Action == actionAccept {
		if err := wire.Unmarshal([]byte(cmp.Or(answer.Content, "{}")), &result.Content); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// canAsk reports whether a person may be asked to visit an address, or to fill in a form if the
// address is empty. Only https will do, or http on this machine.
func canAsk(inputs []string, address string) bool {
	if address == "" {
		return slices.Contains(inputs, inputForm)
	}

	parsed, err := url.Parse(address)
	if err != nil || !slices.Contains(inputs, inputURL) {
		return false
	}
	isLocal := parsed.Scheme == "http" && config.IsLoopback(parsed)
	return parsed.Scheme == "https" || isLocal
}

// awaitAnswer has the hub ask a person. The operation cannot time out meanwhile, and afterwards the
// server gets its whole time limit again. If no answer comes, it withdraws the question and returns a
// cancel.
func (c *connection) awaitAnswer(ctx context.Context, op *operation, question messages.InputNeeded) messages.Provide {
	op.deadline.Stop()
	defer op.deadline.Reset(c.server.OperationTimeout)

	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	stopWatching := context.AfterFunc(op.ctx, cancel)
	defer stopWatching()

	answer, err := actors.AskRetrying(ctx, c.options.hub, &askPerson{question: question})
	if err != nil {
		c.options.hub.Send(withdrawQuestion{question.Call})
		return messages.Provide{Action: actionCancel}
	}
	return answer
}

// makeRequiredVisits has a person visit the addresses for which a request was refused, if that is
// why it failed. It reports whether the request should be sent again.
func (c *connection) makeRequiredVisits(op *operation, failure error) bool {
	visits := requiredVisits(failure)
	for _, visit := range visits {
		if !c.makeVisit(op, visit) {
			return false
		}
	}
	return len(visits) > 0
}

// requiredVisits returns the visits that an error asks for, or none if any of them is malformed.
func requiredVisits(failure error) []*sdk.ElicitParams {
	refusal, ok := errors.AsType[*jsonrpc.Error](failure)
	if !ok || refusal.Code != sdk.CodeURLElicitationRequired {
		return nil
	}

	var data struct {
		Visits []*sdk.ElicitParams `json:"elicitations"`
	}
	// A question without an address would be shown as a form.
	lacksAddress := func(visit *sdk.ElicitParams) bool { return visit == nil || visit.URL == "" }
	if wire.Unmarshal(refusal.Data, &data) != nil || slices.ContainsFunc(data.Visits, lacksAddress) {
		return nil
	}
	return data.Visits
}

// makeVisit asks a person to visit an address, and then waits until either the person or the
// server says that the visit is complete. It reports whether one of them has.
func (c *connection) makeVisit(op *operation, visit *sdk.ElicitParams) bool {
	consent, err := c.ask(op.ctx, op, visit, firstAsking)
	if err != nil || consent.Action != actionAccept {
		return false
	}

	ctx, cancel := context.WithCancelCause(op.ctx)
	defer cancel(nil)
	go func() {
		if op.awaitVisit(ctx, visit.ElicitationID) {
			cancel(errVisitComplete)
		}
	}()

	done, err := c.ask(ctx, op, visit, askingIfDone)
	if errors.Is(context.Cause(ctx), errVisitComplete) {
		return true
	}
	return err == nil && done.Action == actionAccept
}

// awaitVisit reports whether the server calls a visit complete before ctx ends.
func (op *operation) awaitVisit(ctx context.Context, id string) bool {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case completed := <-op.completedVisits:
			if completed == id {
				return true
			}
		}
	}
	return false
}

// onVisitComplete tells every operation, because the notice does not say whose visit it was.
func (c *connection) onVisitComplete(_ context.Context, request *sdk.ElicitationCompleteNotificationRequest) {
	if request.Params == nil {
		return
	}

	for _, op := range c.operations.all() {
		select {
		case op.completedVisits <- request.Params.ElicitationID:
		default: // The queue is full. The person can still say that the visit is done.
		}
	}
}
