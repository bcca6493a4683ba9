package rewind

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// operation works on the file that an id or a path names, or on all if there is none.
type operation func(ctx context.Context, file string) (any, error)

// commands offers the operations to people and to clients.
type commands struct {
	*changeLog
	// flush records what background jobs have done.
	flush func(context.Context)
}

// refresh comes before each operation.
func (c commands) refresh(ctx context.Context) {
	c.flush(ctx)
	commitFollower{c.changeLog}.acceptCommitted(ctx)
}

func (c commands) register(l *listing) {
	review, restore := reviewer{c.changeLog}, restorer{c.changeLog}
	for name, do := range map[string]operation{
		changes.List:     l.list,
		changes.Tell:     l.notifyList,
		changes.Diff:     l.diff,
		changes.Accept:   review.accept,
		changes.Revert:   review.revert,
		changes.Undo:     restore.undo,
		changes.Redo:     restore.redo,
		changes.Unified:  review.patch,
		changes.Baseline: review.baseline,
	} {
		c.host.AddAction(name, func(ctx context.Context, data jsonx.Value) (any, error) {
			var choice changes.Choice
			if data != nil && jsonx.Unmarshal(data, &choice) != nil {
				return nil, errors.New(`data must be like {"file": "an id or a path"}`)
			}
			if name != changes.Diff && name != changes.Unified {
				c.refresh(ctx)
			}
			switch {
			case choice.Hunk != "" && name == changes.Accept:
				return nil, review.acceptHunk(choice)
			case choice.Hunk != "" && name == changes.Revert:
				return review.revertHunk(ctx, choice)
			}
			return do(ctx, choice.File)
		})
	}
	c.addCommand("rewind-list", "List the files that the agent changed", l.notifyList)
	c.addCommand("rewind-accept", "Keep the agent's changes to all files", review.accept)
	c.addCommand("rewind-accept-file", "Keep the changes to one file, by id or path", review.accept)
	c.addCommand("rewind-revert", "Revert the agent's changes to all files", review.revert)
	c.addCommand("rewind-revert-file", "Revert the changes to one file, by id or path", review.revert)
	c.addCommand("rewind-undo", "Undo the last rewind or revert", restore.undo)
	c.addCommand("rewind-redo", "Take back the last undo", restore.redo)
}

func (c commands) addCommand(name string, description i18n.ID, do operation) {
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
				c.refresh(ctx)
				_, err = do(ctx, file)
			}
			c.warn(err)
			return nil
		},
	})
}
