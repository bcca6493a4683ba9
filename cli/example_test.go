package cli_test

import (
	"context"

	"archimedes/cli"
	"archimedes/plugin"
	"archimedes/protocol"
)

// This is the main function of an archimedes command that also has /hello.
func ExampleMain() {
	cli.Main(plugin.Plugin{ID: "hello", Setup: func(_ context.Context, host plugin.Host) error {
		host.AddCommand(plugin.Command{Name: "hello", Run: func(context.Context, string) error {
			host.Notify(protocol.SeverityInfo, "Hello from "+host.Info().WorkDir)
			return nil
		}})
		return nil
	}})
}
