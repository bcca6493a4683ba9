package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// event is a moment at which hooks run.
type event string

const (
	sessionStart       event = "SessionStart"
	userPromptSubmit   event = "UserPromptSubmit"
	preToolUse         event = "PreToolUse"
	permissionRequest  event = "PermissionRequest"
	postToolUse        event = "PostToolUse"
	postToolUseFailure event = "PostToolUseFailure"
	notification       event = "Notification"
	subagentStart      event = "SubagentStart"
	subagentStop       event = "SubagentStop"
	stop               event = "Stop"
	preCompact         event = "PreCompact"
	postCompact        event = "PostCompact"
	sessionEnd         event = "SessionEnd"
)

// events are in the order in which they come.
var events = []event{
	sessionStart, userPromptSubmit, preToolUse, permissionRequest, postToolUse, postToolUseFailure, notification,
	subagentStart, subagentStop, stop, preCompact, postCompact, sessionEnd,
}

func (e event) isAny(of ...event) bool { return slices.Contains(of, e) }

func (e event) isAboutACall() bool {
	return e.isAny(preToolUse, permissionRequest, postToolUse, postToolUseFailure)
}

func (e event) canBlock() bool {
	return e.isAboutACall() || e.isAny(userPromptSubmit, subagentStop, stop, preCompact)
}

const (
	defaultTimeout = 10 * time.Minute
	promptTimeout  = 30 * time.Second
	longestTimeout = 24 * time.Hour
)

// hook is one command for one event.
type hook struct {
	event   event
	matcher matcher
	// condition is nil without "if".
	condition *condition
	// script is for the shell.
	script  string
	timeout time.Duration
	status  string
	// async runs it beside the agent. With rewake, its objection starts a run.
	async, rewake bool
	project       bool
}

// key is the same for a hook after a reload.
func (h *hook) key() string {
	return fmt.Sprintf("%s %q %q %q %t", h.event, h.matcher.text, h.condition.String(), h.script, h.project)
}

// group and handler are the two levels below an event in settings.json.
type group struct {
	Matcher string        `json:"matcher"`
	Hooks   []jsonx.Value `json:"hooks"`
}

type handler struct {
	Type          string   `json:"type"`
	Command       string   `json:"command"`
	Args          []string `json:"args"`
	Shell         string   `json:"shell"`
	If            string   `json:"if"`
	Timeout       float64  `json:"timeout"`
	StatusMessage string   `json:"statusMessage"`
	Async         bool     `json:"async"`
	AsyncRewake   bool     `json:"asyncRewake"`
}

// readHooks leaves out, and tells of, each hook that cannot run as it is written.
func readHooks(layers []config.Layer) (all []*hook, problems []string) {
	for _, layer := range layers {
		if layer.Hooks == nil || layer.Hooks.Kind() == 'n' {
			continue
		}
		r := reader{project: layer.Project}
		r.readEvents(layer.Hooks)
		all = append(all, r.hooks...)
		for _, problem := range r.problems {
			problems = append(problems, filepath.Join(layer.Dir, "settings.json")+": "+problem)
		}
	}
	slices.SortStableFunc(all, func(a, b *hook) int {
		return slices.Index(events, a.event) - slices.Index(events, b.event)
	})
	return all, problems
}

// reader reads the hooks of one file.
type reader struct {
	project  bool
	hooks    []*hook
	problems []string
}

func (r *reader) skip(place string, why error) {
	r.problems = append(r.problems, fmt.Sprintf("%s is not run: %v", place, why))
}

func (r *reader) readEvents(value jsonx.Value) {
	members, isObject := jsonx.Members(value)
	if !isObject {
		r.skip("hooks", errors.New("it must be an object with a list for each event"))
	}
	for _, member := range members {
		place, e := "hooks."+member.Name, event(member.Name)
		var groups []jsonx.Value
		if !e.isAny(events...) {
			r.skip(place, unknownEvent(member.Name))
		} else if jsonx.Unmarshal(member.Value, &groups) != nil {
			r.skip(place, errors.New("it must be a list"))
		}
		for i, value := range groups {
			r.readGroup(fmt.Sprintf("%s[%d]", place, i), e, value)
		}
	}
}

func unknownEvent(name string) error {
	const closeEnough = 2
	distance := func(e event) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(string(e)))
	}
	nearest := slices.MinFunc(events, func(a, b event) int { return distance(a) - distance(b) })
	if distance(nearest) <= closeEnough {
		return fmt.Errorf("there is no such event, but there is %s", nearest)
	}
	return errors.New("there is no such event in Archimedes")
}

func (r *reader) readGroup(place string, e event, value jsonx.Value) {
	g, err := decode[group](value)
	if err == nil && g.Hooks == nil {
		err = errors.New(`it needs a list, as in {"hooks": [{"type": "command", "command": "…"}]}`)
	}
	if e.isAny(userPromptSubmit, stop) {
		g.Matcher = "" // they have nothing to match
	}
	m, badMatcher := parseMatcher(g.Matcher)
	if err := cmp.Or(err, badMatcher); err != nil {
		r.skip(place, err)
		return
	}
	for i, value := range g.Hooks {
		h := &hook{event: e, matcher: m, project: r.project}
		if err := h.read(value); err != nil {
			r.skip(fmt.Sprintf("%s.hooks[%d]", place, i), err)
		} else {
			r.hooks = append(r.hooks, h)
		}
	}
}

// decode refuses a key in the wrong case, without which the hook would do something else.
func decode[T any](value jsonx.Value) (decoded T, err error) {
	members, _ := jsonx.Members(value)
	for _, member := range members {
		if config.CheckKey(member.Name, config.KeysOf[T]()) != nil {
			return decoded, fmt.Errorf("the key %s is misspelt", member.Name)
		}
	}
	err = config.DecodeValue(value, &decoded)
	return decoded, err
}

func (h *hook) read(value jsonx.Value) error {
	given, err := decode[handler](value)
	switch {
	case err != nil:
		return err
	case given.Type != "command" && given.Type != "":
		return fmt.Errorf(`its type is %q, and only "command" works here`, given.Type)
	case strings.TrimSpace(given.Command) == "":
		return errors.New("it has no command")
	case given.Shell != "" && given.Shell != "bash" && given.Args == nil:
		return fmt.Errorf(`its shell is %q, and only "bash" works here`, given.Shell)
	case given.Timeout < 0:
		return errors.New("its timeout must be a number of seconds")
	case given.If != "" && !h.event.isAboutACall():
		return errors.New(`"if" is only for the events of a tool's call`)
	}
	h.script, h.status = given.script(), given.StatusMessage
	h.async, h.rewake = given.Async || given.AsyncRewake, given.AsyncRewake
	h.timeout = defaultTimeout
	if h.event == userPromptSubmit && !h.async {
		h.timeout = promptTimeout
	}
	if given.Timeout > 0 {
		h.timeout = time.Duration(min(given.Timeout, longestTimeout.Seconds()) * float64(time.Second))
	}
	h.condition, err = parseCondition(given.If)
	return err
}

// script quotes a command with "args", in which nothing is expanded but the project's directory.
func (h handler) script() string {
	if h.Args == nil {
		return h.Command
	}
	quote := strings.NewReplacer("'", `'\''`, "${"+projectVariable+"}", `'"$`+projectVariable+`"'`)
	var words []string
	for _, word := range append([]string{h.Command}, h.Args...) {
		words = append(words, "'"+quote.Replace(word)+"'")
	}
	return strings.Join(words, " ")
}
