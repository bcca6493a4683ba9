package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

var (
	errNoPrompt = i18n.NewError("there is no prompt to go back to yet")
	errMoving   = i18n.NewError("another rewind is under way")
)

// trip is a move in the tree for which the person has already said what becomes of the files.
type trip struct {
	leafID string
	scope  changes.Scope
	// reports wait for the move, since a front end draws its transcript anew then.
	reports []func()
}

// offerPrompts serves /rewind and /undo.
func (n *navigator) offerPrompts() {
	changes.GoBack.On(n.host, n.goBack)
	changes.Offer.On(n.host, func(ctx context.Context, _ plugin.None) error {
		changes.Offered.Emit(n.host, changes.Points{Points: n.points(ctx)})
		return nil
	})
	add := func(name string, description i18n.ID, do func(context.Context) error) {
		run := func(ctx context.Context, arguments string) error {
			if arguments != "" {
				n.fail(fmt.Errorf("/%s takes no argument", name))
			} else {
				n.fail(do(ctx))
			}
			return nil
		}
		n.host.AddCommand(plugin.Command{Name: name, Description: description, Run: run, Fallback: true})
	}
	add("rewind", changes.RewindHelp, n.askWhere)
	add("undo", "Take back the last prompt, with its changes to files", n.undoPrompt)
}

func (n *navigator) undoPrompt(ctx context.Context) error {
	branch := n.host.Branch()
	for at, entry := range slices.Backward(branch) {
		if isPrompt(branch, at) {
			return n.goBack(ctx, changes.Destination{EntryID: entry.ID, Scope: changes.Both})
		}
	}
	return errNoPrompt
}

// askWhere is /rewind for a client that does not draw the list.
func (n *navigator) askWhere(ctx context.Context) error {
	if n.host.Info().Running {
		return errWorking
	}
	points := n.points(ctx)
	if len(points) == 0 {
		return errNoPrompt
	}
	where := protocol.Question{Kind: protocol.Select, Label: "Prompt", Title: "Go back to before which prompt?"}
	entryIDs := map[string]string{}
	for at, point := range slices.Backward(points) {
		label := excerpt(point.Prompt)
		if label == "" || entryIDs[label] != "" {
			label = fmt.Sprintf("%s (prompt %d)", label, at+1)
		}
		entryIDs[label] = point.EntryID
		where.Options = append(where.Options, protocol.Option{Label: label, Description: describeFiles(point)})
	}
	what := protocol.Question{Kind: protocol.Select, Label: "What", Title: "What goes back?"}
	for _, scope := range changes.Scopes() {
		what.Options = append(what.Options, protocol.Option{Label: string(scope)})
	}
	answers, err := n.host.Ask(ctx, protocol.Form{Title: "Rewind", Questions: []protocol.Question{where, what}})
	switch {
	case errors.Is(err, plugin.ErrDismissed):
		return nil
	case errors.Is(err, plugin.ErrNobody):
		return errors.New("/rewind needs a person to choose the prompt; /undo takes back the last one")
	case err != nil:
		return err
	}
	return n.goBack(ctx, changes.Destination{
		EntryID: entryIDs[answers[0].Chosen[0]], Scope: changes.Scope(answers[1].Chosen[0]),
	})
}

func excerpt(prompt string) string { return term.Truncate(term.OneLine(prompt), 60) }

func describeFiles(point changes.Point) i18n.ID {
	if point.Changed == 0 {
		return "No file changed"
	}
	var names []string
	for _, file := range point.Files {
		names = append(names, escapeName(file.Path))
	}
	if more := point.Changed - len(names); more > 0 {
		names = append(names, fmt.Sprint("+", more))
	}
	return strings.Join(names, ", ")
}

// goBack asks only about files that may hold the person's work.
func (n *navigator) goBack(ctx context.Context, to changes.Destination) error {
	branch := n.host.Branch()
	at := slices.IndexFunc(branch, func(entry *plugin.Entry) bool { return entry.ID == to.EntryID })
	switch {
	case at < 0 || !branch[at].Is(llm.RoleUser):
		return i18n.NewError("the conversation has changed meanwhile")
	case !slices.Contains(changes.Scopes(), to.Scope):
		return fmt.Errorf("the scope must be one of %q", changes.Scopes())
	case n.host.Info().Running:
		return errWorking
	}
	leafID := history.Between(nil, branch[:at]).To
	if to.Scope == changes.Code {
		steps, uncovered := n.stepsTo(ctx, leafID)
		outcome, err := restorer{n.changeLog}.confirmAndRestore(ctx, steps, restoring)
		if err == nil && !outcome.Cancelled {
			n.tellUncovered(uncovered)
		}
		return err
	}

	planned := &trip{leafID: leafID, scope: to.Scope}
	if !n.trip.CompareAndSwap(nil, planned) {
		return errMoving
	}
	defer n.trip.Store(nil)
	moved, err := plugin.Call(ctx, n.host, &protocol.NavigateTree{EntryID: to.EntryID, Mark: true})
	if err != nil {
		return err
	}
	if !moved.Cancelled {
		prompt := promptText(branch[at])
		n.host.SetEditorText(prompt)
		n.host.Notify(protocol.SeverityInfo, "Went back to before “"+excerpt(prompt)+"”.")
	}
	for _, report := range planned.reports {
		report()
	}
	return nil
}

func (n *navigator) tellUncovered(uncovered i18n.Message) {
	if uncovered.Text != "" {
		n.host.Notify(protocol.SeverityWarning, uncovered.Text)
	}
}

// follow does to the files what a trip says.
func (n *navigator) follow(ctx context.Context, planned *trip) error {
	if planned.scope == changes.Conversation {
		return nil
	}
	steps, uncovered := n.stepsTo(ctx, planned.leafID)
	if len(steps) > 0 {
		overwrite, err := restorer{n.changeLog}.confirm(ctx, "Rewind", steps, restoring)
		if err != nil {
			return err
		}
		result, err := n.takeFiles(ctx, planned.leafID, steps, overwrite)
		if err != nil {
			return err
		}
		planned.reports = append(planned.reports, func() { n.report("Rewound", result, restoring) })
	}
	planned.reports = append(planned.reports, func() { n.tellUncovered(uncovered) })
	return nil
}
