package manual_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/manual"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns those that GitHub gives to a page's headings.
func anchors(page manual.Page) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

// target is where a link leads: a path from the repository's root, and perhaps an anchor.
type target struct{ path, anchor string }

func localLinks(page manual.Page) (targets []target) {
	for _, match := range link.FindAllStringSubmatch(page.Prose, -1) {
		switch file, anchor, _ := strings.Cut(match[1], "#"); {
		case file == "":
			targets = append(targets, target{page.Path, anchor})
		case !strings.Contains(file, "://"):
			targets = append(targets, target{path.Join(path.Dir(page.Path), file), anchor})
		}
	}
	return targets
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	checked := 0
	for _, page := range manual.Pages(t) {
		for _, to := range localLinks(page) {
			checked++
			if _, err := os.Stat(filepath.Join(manual.Root(t), to.path)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Path, to.path)
			} else if to.anchor != "" {
				assert.Contains(t, anchors(manual.Read(t, to.path)), to.anchor, "%s links to %s", page.Path, to.path)
			}
		}
	}
	assert.Greater(t, checked, 100)
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	listed := map[string]bool{index: true}
	for _, to := range localLinks(manual.Read(t, index)) {
		listed[to.path] = true
	}
	for _, page := range manual.Pages(t) {
		if strings.HasPrefix(page.Path, "docs/") && !listed[page.Path] {
			t.Errorf("%s does not link to %s", index, page.Path)
		}
	}
}
