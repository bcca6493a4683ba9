package permission

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/llm"
	"archimedes/tool"
)

// lineNumber follows the file's name in each line of a search's result.
var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\d+: |-\d+- `) })

// screenSearch takes the lines out of a search over a directory that would not be shown of their file alone. It works
// on the result, since inside Pi the search is not ours.
func (g *gate) screenSearch(_ context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
	if call.Name != "grep" || len(call.Reads) != 1 {
		return result, nil
	}
	now := g.rules()
	where := g.placesFor(call, now)
	if searched := call.Reads[0]; !isDir(searched) && (!where.unseen || where.holdsSecrets(searched, searched)) {
		return result, nil
	}
	guarded := map[string]bool{}
	var kept, withheld []string
	for line := range strings.SplitSeq(result.Content.Text(), "\n") {
		isGuarded := func(number []int) bool {
			name := line[:number[0]]
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			if _, known := guarded[name]; !known {
				guarded[name] = now.guardsReading(filepath.Join(call.Reads[0], name), call.Reads[0], where)
				if guarded[name] {
					withheld = append(withheld, name)
				}
			}
			return guarded[name]
		}
		if !slices.ContainsFunc(lineNumber().FindAllStringIndex(line, -1), isGuarded) {
			kept = append(kept, line)
		}
	}
	if withheld == nil {
		return result, nil
	}
	note := fmt.Sprintf("[Lines of %s are left out: reading them is up to the user.]", strings.Join(withheld, ", "))
	text := strings.TrimSpace(strings.Join(kept, "\n") + "\n\n" + note)
	return tool.Result{Content: llm.Content{llm.Text(text)}, IsError: result.IsError}, nil
}

// guardsReading reports whether reading a file takes more than the search of a directory was allowed.
func (s policyState) guardsReading(name, dir string, where *places) bool {
	file := resolve(where.workDir, name)
	if _, denied := firstCatch(s.saved.deny, use{named: file}, where); denied || !s.asks() {
		return denied
	}
	_, asks := firstCatch(s.saved.ask, use{named: file}, where)
	_, asked := firstCatch(s.saved.ask, use{named: resolve(where.workDir, dir)}, where)
	return asks && !asked || where.holdsSecrets(file, name) && len(s.ungranted([]concern{{read: file}}, where)) > 0
}
