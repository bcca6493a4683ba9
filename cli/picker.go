package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"archimedes/internal/store/session"
	"archimedes/internal/term"
)

// pickSession lists the project's latest sessions and reads a number.
func (p *process) pickSession(store session.Store) (string, error) {
	const shown = 20
	if !isTerminal(p.stdin) {
		return "", errors.New("--resume needs a terminal: use --continue, or --session with a path or id")
	}
	var paths []string
	for file := range store.Recent(p.WorkDir) {
		title := strings.Join(strings.Fields(term.Plain(file.Title())), " ")
		fmt.Fprintf(p.stderr, "%3d  %s  %.60s\n", len(paths)+1, file.Modified.Format("2006-01-02 15:04"), title)
		paths = append(paths, file.Path)
		if len(paths) == shown {
			break
		}
	}
	if len(paths) == 0 {
		return "", errors.New("this directory has no sessions yet")
	}
	for answers := bufio.NewScanner(p.stdin); ; {
		fmt.Fprintf(p.stderr, "Continue which session (1-%d)? ", len(paths))
		if !answers.Scan() {
			return "", errors.New("no session was chosen")
		}
		if n, err := strconv.Atoi(strings.TrimSpace(answers.Text())); err == nil && n >= 1 && n <= len(paths) {
			return paths[n-1], nil
		}
	}
}
