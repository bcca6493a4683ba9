package main

import (
	"reflect"
	"strings"

	"archimedes/internal/app"
	"archimedes/plugin"
)

// plugins has what each plugin publishes and tells, by its id, what its actions take and yield, as "id.action", and
// the details of its tools' results.
func (g *generator) plugins() string {
	states, news := map[string]string{}, map[string]string{}
	actions, details := map[string]string{}, map[string]string{}
	for _, p := range app.AllPlugins(nil) {
		for _, declared := range p.Declares {
			switch s := declared.Signature(); s.Kind {
			case "state":
				states[p.ID] = g.typeOf(s.Type)
			case "news":
				news[p.ID] = strings.TrimPrefix(news[p.ID]+" | "+g.typeOf(s.Type), " | ")
			case "action":
				actions[p.ID+"."+s.Name] = g.signature(unlessNone(s.Params), unlessNone(s.Type))
			case "details":
				details[s.Name] = g.typeOf(s.Type)
			}
		}
	}
	return table("PluginStates", states) + table("PluginNews", news) +
		table("PluginActions", actions) + table("ToolDetails", details)
}

func unlessNone(t reflect.Type) reflect.Type {
	if t == reflect.TypeFor[plugin.None]() {
		return nil
	}
	return t
}
