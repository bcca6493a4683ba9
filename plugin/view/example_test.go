package view_test

import (
	"fmt"

	"archimedes/plugin/view"
)

// costFooter is a plugin's View. It draws the footer anew whenever the agent's status changes.
func costFooter(terminal view.Terminal) {
	terminal.OnStatus(func(status view.Status) {
		terminal.SetFooter([]string{fmt.Sprintf("%s · $%.2f", status.SessionName, status.Cost)})
	})
}

// printer stands in for a terminal, with only the methods that the view calls.
type printer struct {
	view.Terminal
	status view.Status
}

func (p printer) OnStatus(hear func(view.Status)) { hear(p.status) }

func (printer) SetFooter(lines []string) { fmt.Println(lines[0]) }

// A view is a function of a terminal, so a test can give it one of its own.
func ExampleTerminal() {
	costFooter(printer{status: view.Status{SessionName: "Fix the parser", Cost: 0.25}})
	// Output: Fix the parser · $0.25
}
