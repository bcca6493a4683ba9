package hooks

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// object is a JSON object that is passed on with few changes.
type object map[string]jsonx.Value

func objectOf(value jsonx.Value) object {
	var o object
	if jsonx.Unmarshal(value, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) text(key string) (text string) {
	_ = jsonx.Unmarshal(o[key], &text) // anything else is no text
	return text
}

func (o object) set(key string, value any) { o[key] = jsonx.MustMarshal(value) }

// scale multiplies a member that is a number.
func (o object) scale(key string, factor float64) {
	var number float64
	if o[key].Kind() == '0' && jsonx.Unmarshal(o[key], &number) == nil {
		o.set(key, min(max(number, 0), math.MaxInt32)*factor)
	}
}

// dialect is how Claude Code spells one of our tools.
type dialect struct {
	// names starts with the one that hooks are sent.
	names []string
	// keys pairs its arguments with ours.
	keys map[string]string
}

func dialectOf(toolName string) dialect {
	file := map[string]string{"file_path": "path"}
	return map[string]dialect{
		"bash":       {[]string{"Bash"}, map[string]string{"run_in_background": "background"}},
		"read":       {[]string{"Read"}, file},
		"edit":       {[]string{"Edit", "MultiEdit"}, file},
		"write":      {[]string{"Write"}, file},
		"grep":       {[]string{"Grep"}, map[string]string{"-i": "ignoreCase"}},
		"find":       {names: []string{"Glob"}},
		"ls":         {names: []string{"LS"}},
		"subagent":   {[]string{"Agent", "Task"}, map[string]string{"prompt": "task", "subagent_type": "agent"}},
		"web_fetch":  {names: []string{"WebFetch"}},
		"ask":        {names: []string{"AskUserQuestion"}},
		"offer_plan": {names: []string{"ExitPlanMode"}},
	}[toolName]
}

// foreignCall is a call as hooks know it.
type foreignCall struct {
	tool.Call
	// names are all that a matcher may know it by. The first is sent.
	names []string
	// input has our arguments and Claude Code's.
	input object
	// file is the absolute path of a read, an edit or a write.
	file string
	// wrapped says that input is the "args" of a call through MCP's gateway.
	wrapped bool
}

// translate takes a call that is annotated for its arguments, or else finds its file with abs.
func translate(call tool.Call, abs func(path string) string) *foreignCall {
	d := dialectOf(call.Name)
	f := &foreignCall{Call: call, names: d.names, input: objectOf(call.Args)}
	for _, reached := range call.Reaches {
		f.names = append(f.names, "mcp__"+strings.Replace(reached, "/", "__", 1))
	}
	f.names = append(f.names, call.Name)
	if call.Name == "mcp" && f.input["tool"] != nil {
		f.input, f.wrapped = objectOf(f.input["args"]), true
	}
	for theirs, ours := range d.keys {
		if f.input[ours] != nil {
			f.input[theirs] = f.input[ours]
		}
	}
	if d.keys["file_path"] != "" {
		f.file = slices.Concat(call.Writes, call.Reads, []string{abs(f.input.text("path"))})[0]
		f.input.set("file_path", f.file)
	}
	switch call.Name {
	case "bash":
		f.input.scale("timeout", 1000)
	case "edit":
		f.spellEdits()
	}
	return f
}

// spellEdits joins the texts of several replacements, so that a guard which knows of only one sees them all.
func (f *foreignCall) spellEdits() {
	var edits []object
	_ = jsonx.Unmarshal(f.input["edits"], &edits) // another tool of this name may have none
	var olds, news []string
	all := false
	for _, edit := range slices.DeleteFunc(slices.Clone(edits), func(edit object) bool { return edit == nil }) {
		olds, news = append(olds, edit.text("oldText")), append(news, edit.text("newText"))
		edit.set("old_string", edit.text("oldText"))
		edit.set("new_string", edit.text("newText"))
		if string(edit["replaceAll"]) == "true" {
			all = true
			edit.set("replace_all", true)
		}
	}
	if all {
		f.input.set("replace_all", true)
	}
	if len(olds) > 0 {
		f.input.set("edits", edits)
		f.input.set("old_string", strings.Join(olds, "\n"))
		f.input.set("new_string", strings.Join(news, "\n"))
	}
}

var errSeveralEdits = errors.New("not run: a hook of the user's rewrites edits, so make one replacement in each call")

// arguments turns a hook's updatedInput into ours. Where it has both spellings of one, that which it changed counts.
func (f *foreignCall) arguments(updated object) (jsonx.Value, error) {
	if f.wrapped {
		outer := objectOf(f.Args)
		outer.set("args", updated)
		return jsonx.MustMarshal(outer), nil
	}
	args := maps.Clone(updated)
	for theirs, ours := range dialectOf(f.Name).keys {
		args.adopt(theirs, ours, f.input)
	}
	switch f.Name {
	case "bash":
		args.scale("timeout", 0.001)
	case "edit":
		if err := f.readEdits(args); err != nil {
			return nil, err
		}
	}
	return jsonx.MustMarshal(args), nil
}

// adopt moves a member to our key, unless it is as it was sent and ours is there too.
func (o object) adopt(theirs, ours string, sent object) {
	if o[theirs] != nil && (o[ours] == nil || !jsonx.Same(o[theirs], sent[theirs])) {
		o[ours] = o[theirs]
	}
	delete(o, theirs)
}

func (f *foreignCall) readEdits(args object) error {
	var sent, edits []object
	_ = jsonx.Unmarshal(f.input["edits"], &sent) // the tool checks what comes of it
	_ = jsonx.Unmarshal(args["edits"], &edits)
	changed := func(key string) bool { return args[key] != nil && !jsonx.Same(args[key], f.input[key]) }
	isAll := func(o object) bool { return string(o["replace_all"]) == "true" }
	allChanged := args["replace_all"] != nil && isAll(args) != isAll(f.input)
	switch {
	case changed("old_string") || changed("new_string") || allChanged:
		if len(sent) > 1 {
			return errSeveralEdits
		}
		edits = []object{{}}
		for _, key := range []string{"old_string", "new_string", "replace_all"} {
			if args[key] != nil {
				edits[0][key] = args[key]
			} else if f.input[key] != nil {
				edits[0][key] = f.input[key]
			}
		}
	case args["edits"] == nil:
		edits = slices.Clone(sent)
	}
	for i := range edits {
		was := object{}
		if i < len(sent) {
			was = sent[i]
		}
		edits[i] = maps.Clone(edits[i])
		edits[i].adopt("old_string", "oldText", was)
		edits[i].adopt("new_string", "newText", was)
		edits[i].adopt("replace_all", "replaceAll", was)
	}
	delete(args, "replace_all")
	delete(args, "old_string")
	delete(args, "new_string")
	args.set("edits", edits)
	return nil
}

// response returns the text of a result in the shape that Claude Code gives that tool's.
func (f *foreignCall) response(text string) any {
	blocks := llm.Content{llm.Text(text)}
	switch {
	case f.Name == "bash":
		return fields{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
	case f.Name == "read":
		return fields{"type": "text", "file": fields{"filePath": f.file, "content": text}}
	case f.file != "":
		return fields{"filePath": f.file, "success": true}
	case len(f.Reaches) > 0:
		return blocks
	}
	return fields{"content": blocks}
}

// responseText undoes response, for a hook that replaces a result.
func responseText(response jsonx.Value) string {
	var text string
	var list []jsonx.Value
	switch o := objectOf(response); {
	case jsonx.Unmarshal(response, &text) == nil:
		return text
	case jsonx.Unmarshal(response, &list) == nil:
		texts := make([]string, len(list))
		for i, block := range list {
			texts[i] = responseText(block)
		}
		return strings.Join(texts, "\n")
	case o["stdout"] != nil:
		return o.text("stdout") + o.text("stderr")
	default:
		for _, key := range []string{"file", "content", "text"} {
			if o[key] != nil {
				return responseText(o[key])
			}
		}
	}
	return string(response)
}
