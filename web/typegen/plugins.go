package main

import (
	"reflect"

	"archimedes/internal/plugins/ask"
	"archimedes/internal/plugins/btw"
	mcp "archimedes/internal/plugins/mcp/status"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/plugins/rewind"
	"archimedes/internal/plugins/rewind/changes"
	fleet "archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/sudo"
	"archimedes/internal/plugins/todo"
	"archimedes/internal/plugins/wait"
)

// plugins has what each plugin publishes and tells, by its id, what its actions take and yield, as "id.action", and
// the details of its tools' results.
func (g *generator) plugins() string {
	states := map[string]any{
		"todo": todo.State{}, "wait": wait.State{}, "btw": btw.State{}, "permission": permission.State{},
		"rewind": changes.State{}, fleet.ID: fleet.Fleet{}, mcp.ID: mcp.State{},
	}
	news := map[string]any{mcp.ID: mcp.News{}}
	details := map[string]any{
		"manage_todo_list": todo.Details{}, "ask": ask.Details{}, "offer_plan": permission.PlanDetails{},
		"sudo_exec": sudo.Details{}, "subagent": fleet.Details{}, "mcp": mcp.Target{},
	}
	actions := map[string]struct{ params, result any }{
		"todo.toggle":       {nil, false},
		"todo.clear":        {},
		"wait.end":          {wait.Entry{}, nil},
		"btw.ask":           {btw.State{}, nil},
		"btw.close":         {},
		"permission.mode":   {permission.Ask, nil},
		"permission.forget": {},

		"rewind." + changes.List:     {changes.Choice{}, changes.State{}},
		"rewind." + changes.Unified:  {changes.Choice{}, changes.Patch{}},
		"rewind." + changes.Baseline: {changes.Choice{}, new("")},
		"rewind." + changes.Accept:   {changes.Choice{}, nil},
		"rewind." + changes.Revert:   {changes.Choice{}, rewind.Outcome{}},
		"rewind." + changes.Undo:     {changes.Choice{}, rewind.Outcome{}},
		"rewind." + changes.Redo:     {changes.Choice{}, rewind.Outcome{}},

		"subagent.steer":     {fleet.Order{}, ""},
		"subagent.follow_up": {fleet.Order{}, ""},
		"subagent.stop":      {fleet.Order{}, ""},

		"mcp." + mcp.ListTools:    {nil, mcp.News{}},
		"mcp." + mcp.SetDirect:    {map[string][]string{}, mcp.News{}},
		"mcp." + mcp.Reconnect:    {"", mcp.News{}},
		"mcp." + mcp.Enable:       {"", mcp.News{}},
		"mcp." + mcp.Disable:      {"", mcp.News{}},
		"mcp." + mcp.SignIn:       {"", mcp.News{}},
		"mcp." + mcp.CancelSignIn: {"", mcp.News{}},
		"mcp." + mcp.SignOut:      {"", mcp.News{}},
	}

	signatures := map[string]string{}
	for name, action := range actions {
		signatures[name] = g.signature(reflect.TypeOf(action.params), reflect.TypeOf(action.result))
	}
	return table("PluginStates", g.typesOf(states)) + table("PluginNews", g.typesOf(news)) +
		table("PluginActions", signatures) + table("ToolDetails", g.typesOf(details))
}

func (g *generator) typesOf(values map[string]any) map[string]string {
	types := map[string]string{}
	for name, value := range values {
		types[name] = g.typeOf(reflect.TypeOf(value))
	}
	return types
}
