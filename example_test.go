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
