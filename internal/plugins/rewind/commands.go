package rewind

import (
	"context"
	"fmt"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// operation works on the file that is chosen, or on all if none is.
type operation[Result any] = func(context.Context, changes.Choice) (Result, error)

// commands offers the operations to people and to clients.
type commands struct {
	*changeLog
	// flush records what background jobs have done.
	flush func(context.Context)
}

// refreshed brings the record up to date before each use of an operation.
func refreshed[Result any](c commands, do operation[Result]) operation[Result] {
	return func(ctx context.Context, choice changes.Choice) (Result, error) {
		c.flush(ctx)
		commitFollower{c.changeLog}.acceptCommitted(ctx)
		return do(ctx, choice)
	}
}

func (c commands) register(l *listing) {
	review, restore := reviewer{c.changeLog}, restorer{c.changeLog}
	changes.Diff.Serve(c.host, l.diff)
	changes.Unified.Serve(c.host, review.patch)
	changes.List.Serve(c.host, refreshed(c, l.list))
	changes.Tell.Serve(c.host, refreshed(c, l.notifyList))
	changes.Accept.Serve(c.host, refreshed(c, review.accept))
	changes.Revert.Serve(c.host, refreshed(c, review.revert))
	changes.Undo.Serve(c.host, refreshed(c, restore.undo))
	changes.Redo.Serve(c.host, refreshed(c, restore.redo))
	changes.Baseline.Serve(c.host, refreshed(c, review.baseline))

	addCommand(c, "rewind-list", "List the files that the agent changed", l.notifyList)
	addCommand(c, "rewind-accept", "Keep the agent's changes to all files", review.accept)
	addCommand(c, "rewind-accept-file", "Keep the changes to one file, by id or path", review.accept)
	addCommand(c, "rewind-revert", "Revert the agent's changes to all files", review.revert)
	addCommand(c, "rewind-revert-file", "Revert the changes to one file, by id or path", review.revert)
	addCommand(c, "rewind-undo", "Undo the last rewind or revert", restore.undo)
	addCommand(c, "rewind-redo", "Take back the last undo", restore.redo)
}

func addCommand[Result any](c commands, name string, description i18n.ID, do operation[Result]) {
	c.host.AddCommand(plugin.Command{
		Name: name, Description: description,
		Run: func(ctx context.Context, arguments string) error {
			var err error
			switch file, takesFile := strings.TrimSpace(arguments), strings.HasSuffix(name, "-file"); {
			case takesFile && file == "":
				err = fmt.Errorf("/%s needs an id or a path; /rewind-list shows them", name)
			case !takesFile && file != "":
				err = fmt.Errorf("/%s takes no argument", name)
			default:
				_, err = refreshed(c, do)(ctx, changes.Choice{File: file})
			}
			c.fail(err)
			return nil
		},
	})
}
