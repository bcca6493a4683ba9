package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"

	"archimedes"
	"archimedes/plugin"
	"archimedes/plugin/plugintest"
	"archimedes/plugin/view"
	"archimedes/protocol"
	"archimedes/tool"
)

// This plugin refuses to push, and the model is told why.
func ExampleHook() {
	noPush := plugin.Plugin{ID: "no-push", Setup: func(_ context.Context, host plugin.Host) error {
		plugin.BeforeCall.On(host, func(_ context.Context, call tool.Call) error {
			if call.Name == "bash" && strings.Contains(string(call.Args), "git push") {
				return errors.New("leave pushing to the user")
			}
			return nil
		})
		return nil
	}}

	home := plugintest.NewHome(nil)
	defer home.Close()
	home.ReplyWithCall("bash", map[string]string{"command": "git push"})
	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env, Plugins: []plugin.Plugin{noPush}})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project, OnRecord: func(record protocol.Record) {
		if end, ok := record.(*protocol.ToolEnd); ok {
			fmt.Println(end.Result.Content.Text())
		}
	}})
	if err != nil {
		log.Panic(err)
	}
	if _, err := agent.Prompt(context.Background(), &protocol.Prompt{Message: "Ship it."}); err != nil {
		log.Panic(err)
	}
	// Output: leave pushing to the user
}

// This plugin keeps a total. Its view draws the state and sends the action, and so can any client.
func ExampleAction() {
	total := plugin.State[int]{Plugin: "tally"}
	add := plugin.Action[int, int]{Plugin: "tally", Name: "add"}
	limit := plugin.Setting[int]{Key: "limit", Default: 10, Help: "The highest total"}
	tally := plugin.Plugin{
		ID:       "tally",
		Settings: plugin.Fields(limit),
		Declares: []plugin.Declaration{total, add},
		Setup: func(_ context.Context, host plugin.Host) error {
			var mu sync.Mutex
			sum := 0
			add.Serve(host, func(_ context.Context, n int) (int, error) {
				mu.Lock()
				defer mu.Unlock()
				sum = min(sum+n, limit.Get(host))
				total.Publish(host, sum)
				return sum, nil
			})
			return nil
		},
		View: func(terminal view.Terminal) {
			total.Watch(terminal, func(sum int) { terminal.SetWidget(protocol.AboveEditor, []string{fmt.Sprint(sum)}) })
			terminal.AddCommand("more", "Add one", func(string) { add.Send(terminal, 1) })
		},
	}

	home := plugintest.NewHome(nil)
	defer home.Close()
	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env, Plugins: []plugin.Plugin{tally}})
	if err != nil {
		log.Panic(err)
	}
	defer runtime.Close()
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(add.Call(context.Background(), agent, 7))
	fmt.Println(add.Call(context.Background(), agent, 7))
	// Output:
	// 7 <nil>
	// 10 <nil>
}
