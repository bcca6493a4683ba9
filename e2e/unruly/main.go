//go:build e2e

// Unruly is an MCP server over stdio whose tools misbehave as their names say. It adds a line to the file $JOURNAL for
// each thing that happens to it. Its argument may be "mute" or "stubborn".
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type object = map[string]any

type message struct {
	ID     any    `json:"id"`
	Method string `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      object          `json:"_meta"`
	} `json:"params"`
}

func note(words ...any) {
	if journal, err := os.OpenFile(os.Getenv("JOURNAL"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(journal, words...)
		journal.Close()
	}
}

func send(members object) {
	members["jsonrpc"] = "2.0"
	_ = json.NewEncoder(os.Stdout).Encode(members)
}

func main() {
	note("started", os.Getpid())
	fmt.Fprintln(os.Stderr, "unruly is up")
	stubborn := slices.Contains(os.Args, "stubborn")
	if stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m message
		if json.Unmarshal(lines.Bytes(), &m) != nil || slices.Contains(os.Args, "mute") {
			continue
		}
		note(m.Method, m.Params.Name)
		fmt.Println("Received:", lines.Text())
		if result := answer(m); result != nil {
			send(object{"id": m.ID, "result": result})
		}
	}
	note("ended")
	if stubborn {
		time.Sleep(time.Hour)
	}
}

func answer(m message) object {
	switch m.Method {
	case "initialize":
		return object{
			"protocolVersion": "2024-11-05", "capabilities": object{"tools": object{}},
			"serverInfo": object{"name": "unruly", "version": "1"},
		}
	case "tools/list":
		var tools []object
		for name := range strings.FieldsSeq("echo noisy hang plod die complain flood babble giant") {
			tools = append(tools, object{"name": name, "inputSchema": object{"type": "object"}})
		}
		return object{"tools": tools}
	case "tools/call":
		if m.Params.Name == "complain" {
			return object{
				"isError": true, "content": []object{{"type": "text", "text": "bad key " + os.Getenv("API_KEY")}},
			}
		}
		if text := run(m); text != "" {
			return object{"content": []object{{"type": "text", "text": text}}}
		}
	}
	return nil // as old servers do at what they do not know
}

func run(m message) string {
	progress := object{
		"method": "notifications/progress", "params": object{
			"progressToken": m.Params.Meta["progressToken"], "progress": 1,
		},
	}
	switch m.Params.Name {
	case "hang":
		return ""
	case "noisy":
		fmt.Print("Debug: at work\n{\"level\": \"info\"}\n\n\x1b[2KLoading... ")
	case "plod":
		for range 30 {
			time.Sleep(100 * time.Millisecond)
			send(progress)
		}
	case "die":
		fmt.Fprintln(os.Stderr, "panic: bad key", os.Getenv("API_KEY"))
		os.Exit(3)
	case "flood":
		for {
			send(progress)
		}
	case "babble":
		for line := strings.Repeat("blah ", 1000); ; {
			fmt.Println(line)
		}
	case "giant":
		return strings.Repeat("x", 33<<20)
	}
	return "got " + string(m.Params.Arguments)
}
