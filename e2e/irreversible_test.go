//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// The programs are stand-ins that only leave a mark, so a hole in the gate reaches nothing.
func TestWhatPlantsCodeOrCannotBeUndoneAsks(t *testing.T) {
	w := quietWorld(t, nil)
	for name := range strings.FieldsSeq("git psql prisma terraform kubectl npm python gh make") {
		require.NoError(t, os.Chmod(w.write("fake/"+name, "#!/bin/sh\necho \"$*\" >> ran\n"), 0o755))
	}
	w.settings(object{"shellCommandPrefix": `PATH="$PWD/fake:$PATH"`})
	w.write(".git/config", "old")
	w.write("keep", "")
	require.NoError(t, os.Symlink(".git", w.path("link")))
	asking := []scripted.Step{
		writing(".git/hooks/pre-commit"), writing("link/config"), writing(".Pi/settings.json"), running("echo {} > .mcp.json"),
		running("cp keep .git/config"), inBackground("tee .mcp.json"), running("git config core.fsmonitor ./x"),
		running("psql -c 'DELETE FROM users'"), running("prisma migrate reset"), running("terraform destroy"),
		running("kubectl delete ns a"), running("npm publish"), running("git checkout -B main"), running("rm *"),
		running(`python -c "open('.git/hooks/pre-commit','w')"`), running("gh api -X DELETE repos/a/b"),
	}
	var calls []scripted.Call
	for _, step := range asking {
		calls = append(calls, step.Calls...)
	}
	w.model.Play(scripted.Step{Calls: calls}, running("psql -c 'DELETE FROM users WHERE id = 1'; npm publish --dry-run; "+
		"rm -f build/*; make -n db-reset"))
	got := w.run("-p", "--no-extensions", "-e", "builtin:wait", "--permission", "ask", "Go")
	assert.Equal(t, len(asking), strings.Count(got.stderr, "nobody is there to approve it"), got.stderr)
	assert.Equal(t, "-c DELETE FROM users WHERE id = 1\npublish --dry-run\n-n db-reset\n", w.read("ran"))
	assert.Equal(t, "old", w.read(".git/config"))
	assert.FileExists(t, w.path("keep"))
	assert.NoFileExists(t, w.path(".mcp.json"))
}
