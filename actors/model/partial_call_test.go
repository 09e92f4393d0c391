package model

import (
	"strings"
	"testing"
)

func TestALongCallIsReportedAsItGrows(t *testing.T) {
	arguments := `{"path":"a.go","mode":1,"content":"C:\\new\n` + strings.Repeat(`caf\u00e9, café\n`, 149) + `"}`

	var builder Builder
	builder.StartCall("write_file")

	var last *PartialCall
	for i := range len(arguments) {
		builder.WriteCall(arguments[i : i+1])
		for _, delta := range builder.takeDeltas() {
			last = delta.Call
			if !strings.HasPrefix(last.Arguments(), `{"path":"a.go"`) {
				t.Fatalf("after %d bytes, the arguments are %s", i+1, last.Arguments())
			}
		}
		if (last != nil) != (i+1 >= minPartialCallBytes) {
			t.Fatalf("after %d bytes, the report is %+v", i+1, last)
		}
	}

	if last.Name != "write_file" || last.Lines != 150 || last.Bytes != len(arguments) {
		t.Errorf("%s has %d lines and %d bytes", last.Name, last.Lines, last.Bytes)
	}
	if again := builder.takeDeltas(); len(again) > 0 {
		t.Errorf("nothing has arrived, and yet there is %+v", again)
	}
}
