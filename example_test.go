package archimedes_test

import (
	"context"
	"fmt"
	"log"

	"archimedes"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
)

func Example() {
	// A real program leaves Env out, and uses the models that the user has set up.
	home := plugintest.NewHome(nil)
	defer home.Close()
	home.Reply("It is an empty project.")

	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project})
	if err != nil {
		log.Panic(err)
	}
	reply, err := agent.Prompt(context.Background(), &protocol.Prompt{Message: "What is this?"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Content.Text())
	// Output: It is an empty project.
}

// The gate asks before this command, and the program allows it.
func ExampleAgentOptions_attended() {
	home := plugintest.NewHome(nil)
	defer home.Close()
	home.ReplyWithCall("bash", map[string]string{"command": "rm -rf drafts && echo removed"})
	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()

	forms := make(chan *protocol.FormOpened, 1)
	follow := func(record protocol.Record) {
		switch record := record.(type) {
		case *protocol.FormOpened:
			fmt.Println(record.Title)
			forms <- record
		case *protocol.ToolEnd:
			fmt.Println(record.Result.Content.Text())
		}
	}
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project, Attended: true, OnRecord: follow})
	if err != nil {
		log.Panic(err)
	}
	go func() {
		for opened := range forms {
			allow := protocol.Answer{Chosen: []string{"Allow once"}}
			agent.Answer(opened.ID, protocol.Answers{Answers: []protocol.Answer{allow}})
		}
	}()
	if _, err := agent.Prompt(context.Background(), &protocol.Prompt{Message: "Clean up."}); err != nil {
		log.Panic(err)
	}
	// Output:
	// Permission
	// removed
}
