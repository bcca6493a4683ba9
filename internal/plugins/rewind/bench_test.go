//go:build linux

package rewind_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell"
)

// BenchmarkCommand runs the agent's shell with the plugin's watcher and without, in a git project.
func BenchmarkCommand(b *testing.B) {
	for _, size := range []int{5_000, 500_000} {
		r := newRig(b, twoFiles)
		for i := range size { // hard links are the cheapest files to make
			dir := filepath.Join(r.project, fmt.Sprint("d", i/1000))
			if i%1000 == 0 {
				r.write(filepath.Join(filepath.Base(dir), "0"), "text\n")
			} else {
				require.NoError(b, os.Link(filepath.Join(dir, "0"), filepath.Join(dir, fmt.Sprint(i))))
			}
		}
		for _, work := range [][2]string{
			{"nothing", "true"},
			{"one file", "echo $$ >a"},
			{"a new file", "date >new$$"},
			{"5000 outputs", "mkdir -p node_modules; for i in {1..5000}; do : >node_modules/$i; done"},
		} {
			for _, watching := range []string{"off", "on"} {
				b.Run(fmt.Sprintf("%d files/%s/%s", size, work[0], watching), func(b *testing.B) {
					command := r.host.Shell(work[1])
					if watching == "off" {
						command.Watch = nil
					}
					for b.Loop() {
						_, err := shell.Run(b.Context(), command)
						require.NoError(b, err)
					}
				})
			}
		}
	}
}
