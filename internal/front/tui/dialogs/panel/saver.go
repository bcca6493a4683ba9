package panel

import (
	"context"
	"fmt"
	"path/filepath"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
)

// Saver edits the user's settings.json off the UI's goroutine, in the order asked. The zero value is ready.
type Saver struct{ last chan struct{} }

// Save calls then on the UI's goroutine. It is told whether no later edit is still on its way.
func (s *Saver) Save(app ui.App, edit func(*config.Document) error, then func(err error, latest bool)) {
	path := filepath.Join(app.Home().AgentDir, "settings.json")
	earlier, done := s.last, make(chan struct{})
	s.last = done
	app.Go(func(ctx context.Context) func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		err := config.EditJSON(ctx, path, 0o666, edit)
		if err != nil {
			err = fmt.Errorf("not saved: %w", err)
		}
		app.Post(func() { then(err, s.last == done) }) // before the next edit can report
		return nil
	})
}

// Save is for a change that ends its dialog: it reloads and tells the message, or shows the error.
func Save(app ui.App, edit func(*config.Document) error, message string) {
	new(Saver).Save(app, edit, func(err error, _ bool) {
		if err != nil {
			app.Fail(err)
			return
		}
		app.Reload()
		app.Tell(message)
	})
}
