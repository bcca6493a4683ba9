package cli

import (
	"errors"
	"fmt"

	"archimedes/internal/store/export"
	"archimedes/internal/store/session"
)

func (p *process) export(input string, args []string) error {
	if len(args) > 1 {
		return errors.New("--export takes a session file and at most one path to write")
	}
	s, err := session.Read(p.Abs(input))
	if err != nil {
		return err
	}
	output := p.Abs(append(args, export.DefaultName(s))[0])
	if err := export.HTML(s, output); err != nil {
		return err
	}
	_, err = fmt.Fprintln(p.stdout, output)
	return err
}
