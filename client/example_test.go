package client_test

import (
	"context"
	"fmt"
	"log"

	"archimedes"
	"archimedes/client"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
)

// The type of a result follows from the command.
func ExampleCall() {
	home := plugintest.NewHome(nil)
	defer home.Close()
	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project})
	if err != nil {
		log.Panic(err)
	}

	state, err := client.Call(context.Background(), agent.Client, &protocol.GetState{})
	fmt.Println(state.Model, err)
	// Output: scripted/model <nil>
}

func ExampleStatus() {
	var status client.Status
	status.Apply(&protocol.AgentStart{})
	status.Apply(&protocol.QueueUpdate{Queues: protocol.Queues{FollowUp: []string{"Then run the tests."}}})
	fmt.Println(status.Busy(), status.Queues.FollowUp)
	// Output: true [Then run the tests.]
}
