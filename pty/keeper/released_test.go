package keeper

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/messages/process"
)

// describeMembers returns a line for each member of a type's JSON, with its path and its kind of value.
func describeMembers(path string, of reflect.Type) []string {
	switch {
	case of.Kind() == reflect.Pointer:
		return describeMembers(path, of.Elem())
	case of.Kind() == reflect.Slice:
		return describeMembers(path+"[]", of.Elem())
	case of.Kind() != reflect.Struct:
		return []string{path + " " + of.Kind().String()}
	}

	var lines []string
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "-" && field.IsExported() {
			lines = append(lines, describeMembers(path+"."+name, field.Type)...)
		}
	}
	return lines
}

// describeProtocol returns all on which fx and a keeper of another release must agree.
func describeProtocol() []string {
	lines := []string{
		fmt.Sprint("version ", protocolVersion),
		fmt.Sprint("token length ", tokenLength),
		fmt.Sprint("descriptors ", listenerFD, lockFD, firstClientFD),
		fmt.Sprint("seen ", process.AtOnce, process.UntilEnd),
		"arguments " + Flag + " " + temporaryArgument,
	}
	for _, v := range []verb{verbHold, verbStart, verbAwait, verbType, verbAttach, verbStop, verbRelease} {
		lines = append(lines, "verb "+string(v))
	}
	for _, state := range []process.State{process.Running, process.Completed, process.Stopped, process.Lost} {
		lines = append(lines, "state "+string(state))
	}
	for _, name := range []string{lockName, socketName, archiveName, machineName, claimSuffix, outputSuffix} {
		lines = append(lines, "file "+name)
	}

	return slices.Concat(lines,
		describeMembers("request", reflect.TypeFor[request]()),
		describeMembers("response", reflect.TypeFor[response]()),
		describeMembers("input", reflect.TypeFor[viewerInput]()),
		describeMembers("archive", reflect.TypeFor[archived]()),
	)
}

func TestTheProtocolOnlyGrows(t *testing.T) {
	const path = "testdata/protocol.txt"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.Split(strings.TrimSpace(string(content)), "\n")
	current := describeProtocol()

	for _, line := range released {
		if !slices.Contains(current, line) {
			t.Errorf("%q is gone or has changed, but the keeper of an earlier release still depends on it", line)
		}
	}
	for _, line := range current {
		if !slices.Contains(released, line) {
			t.Errorf("%q is new. If fx still works with a keeper that ignores it, add it to %s", line, path)
		}
	}
}
