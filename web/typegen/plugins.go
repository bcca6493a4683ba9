package main

import "reflect"

// plugins has what each plugin publishes and tells, by its id, and what its actions take and yield, as "id.action".
func (g *generator) plugins() string {
	states := map[string]any{}
	news := map[string]any{}
	actions := map[string]struct{ params, result any }{}

	signatures := map[string]string{}
	for name, action := range actions {
		signatures[name] = g.signature(reflect.TypeOf(action.params), reflect.TypeOf(action.result))
	}
	return table("PluginStates", g.typesOf(states)) + table("PluginNews", g.typesOf(news)) + table("PluginActions", signatures)
}

func (g *generator) typesOf(values map[string]any) map[string]string {
	types := map[string]string{}
	for name, value := range values {
		types[name] = g.typeOf(reflect.TypeOf(value))
	}
	return types
}
