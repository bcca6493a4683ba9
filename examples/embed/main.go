// This program runs the agent inside itself. It answers a question about the project in the working directory, with
// tools that only read, and prints each call as it is made.
//
//	go run . "Where are the settings read?"
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"archimedes"
	"archimedes/client"
	"archimedes/protocol"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: embed QUESTION")
	}
	if err := ask(strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func ask(question string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	// The models and credentials are those of the archimedes command.
	runtime, err := archimedes.Open(archimedes.Options{})
	if err != nil {
		return err
	}
	defer runtime.Close()

	agent, err := runtime.Start(archimedes.AgentOptions{
		Tools:    []string{"read", "grep", "find", "ls"},
		Unsaved:  true,
		OnRecord: printCall,
	})
	if err != nil {
		return err
	}
	reply, err := agent.Prompt(ctx, &protocol.Prompt{Message: question})
	if err != nil || reply == nil { // a slash command has no reply
		return err
	}
	stats, err := client.Call(ctx, agent.Client, &protocol.GetSessionStats{})
	if err != nil {
		return err
	}
	fmt.Printf("%s\n(tool calls: %d)\n", reply.Content.Text(), stats.ToolCalls)
	return nil
}

func printCall(record protocol.Record) {
	if call, ok := record.(*protocol.ToolStart); ok {
		fmt.Printf("%s %s\n", call.ToolName, call.Args)
	}
}
