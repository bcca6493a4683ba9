package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"archimedes"
	"archimedes/plugin"
	"archimedes/plugin/plugintest"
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
