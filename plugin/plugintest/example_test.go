package plugintest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"archimedes"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
)

// The model gives its replies in order, and real tools run in between.
func ExampleHome() {
	home := plugintest.NewHome(nil)
	defer home.Close()
	home.ReplyWithCall("write", map[string]string{"path": "hello.txt", "content": "hello"})
	home.Reply("I wrote it.")

	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project})
	if err != nil {
		log.Panic(err)
	}
	reply, err := agent.Prompt(context.Background(), &protocol.Prompt{Message: "Write a greeting."})
	if err != nil {
		log.Panic(err)
	}
	written, _ := os.ReadFile(filepath.Join(home.Project, "hello.txt"))
	fmt.Printf("%s It says %q.\n", reply.Content.Text(), written)
	// Output: I wrote it. It says "hello".
}
