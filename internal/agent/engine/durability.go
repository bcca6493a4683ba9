package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"archimedes/internal/store/safefile"
)

// mendFiles clears up after a process that was killed in the middle of a write, before any tool can read the file.
func (e *Engine) mendFiles() {
	for _, notice := range safefile.Recover(safefile.BackupDir(e.services.AgentDir)) {
		e.warn(notice)
	}
}

// secure makes the root's session outlast a power cut, and notes what is to be deleted with it. It waits for the
// disk, so it is for the end of a run.
func (e *Engine) secure(st *stay) {
	if st.belongings != nil {
		st.belongings.Update()
	}
	e.sync(st)
}

func (e *Engine) sync(st *stay) {
	if e.lineage.depth > 0 {
		return // its parent's session has its outcome
	}
	if err := st.session.Sync(); err != nil {
		e.warn(err.Error())
	}
}

// checkWorkDir tells the person how to go on, once for each time that the working directory vanishes.
func (e *Engine) checkWorkDir(st *stay) {
	_, err := os.Stat(st.workDir)
	gone := errors.Is(err, fs.ErrNotExist)
	if gone && !st.workDirGone && e.lineage.depth == 0 {
		advice := "put it back, or start again where the project is now"
		if st.session.Path() != "" {
			advice += `, with "archimedes --fork ` + st.session.Header().ID + `" to continue this conversation`
		}
		e.warn(fmt.Sprintf("the working directory %s has been renamed or deleted: %s", st.workDir, advice))
	}
	st.workDirGone = gone
}
