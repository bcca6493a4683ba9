package status

import (
	"strconv"

	"archimedes/plugin"
)

// The settings that the views read too.
var (
	Inspector = plugin.Setting[bool]{
		Key: "fleetInspector", Default: true,
		Help: "Keep subagents' transcripts, for /fleet-inspect and for follow-ups",
	}
	Widget = plugin.Setting[bool]{
		Key: "fleetWidget", Default: true, Help: "Show the subagents that are at work below the editor",
	}
	WidgetRows = plugin.Setting[int]{
		Key: "fleetWidgetMaxRows", Default: 6, Min: 1, Max: 20, Clamps: true, Help: "The most rows of that list",
	}
)

// RunAction directs a run, and says what came of it.
type RunAction = plugin.Action[Order, string]

// What the fleet declares.
var (
	Published   = plugin.State[Fleet]{Plugin: ID}
	CallDetails = plugin.Details[Details]{Tool: "subagent"}

	Steer    = RunAction{Plugin: ID, Name: "steer"}
	FollowUp = RunAction{Plugin: ID, Name: "follow_up"}
	Stop     = RunAction{Plugin: ID, Name: "stop"}
	Result   = RunAction{Plugin: ID, Name: "result"}

	// Feeds has a run's transcript from Watch until Unwatch.
	Feeds   = plugin.News[plugin.Feed]{Plugin: ID, Is: func(feed plugin.Feed) bool { return feed.Number != 0 }}
	Watch   = plugin.Action[Order, plugin.None]{Plugin: ID, Name: "watch"}
	Unwatch = plugin.Action[Order, plugin.None]{Plugin: ID, Name: "unwatch"}
	// Receipts follow each Steer and FollowUp that has reached its run.
	Receipts = plugin.News[Receipt]{Plugin: ID, Is: func(receipt Receipt) bool { return receipt.Receipt != "" }}

	Declarations = []plugin.Declaration{
		Published, CallDetails, Steer, FollowUp, Stop, Result, Feeds, Watch, Unwatch, Receipts,
	}
)

// Receipt says what became of a message from the person.
type Receipt struct {
	Receipt string `json:"receipt"`
}

// OrderFor addresses a run by its number.
func OrderFor(number int) Order { return Order{Target: strconv.Itoa(number)} }
