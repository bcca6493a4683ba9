package protocol_test

import (
	"fmt"

	"archimedes/protocol"
)

// On the wire each record is a line of JSON.
func ExampleParseCommand() {
	id, command := protocol.ParseCommand([]byte(`{"id":"1","type":"prompt","message":"Hello"}`))
	line, _ := protocol.AppendLine(nil, &protocol.Response{ID: id, Command: command.Type(), Success: true})
	fmt.Printf("%s\n%s", command.(*protocol.Prompt).Message, line)
	// Output:
	// Hello
	// {"type":"response","id":"1","command":"prompt","success":true}
}
