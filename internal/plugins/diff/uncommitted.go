package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/filediff"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	diffHelp i18n.ID = "Show the uncommitted changes, with the untracked files"
	allClean i18n.ID = "There are no uncommitted changes."

	maxFiles = 300
	// The most bytes of one file's patch, of all patches, and of what a client that cannot draw them is told.
	maxPatchBytes, maxSetBytes, maxToldBytes = 128 << 10, 4 << 20, 32 << 10
	// maxFileSize is that from which a file counts as binary.
	maxFileSize = 1 << 20
)

var errNoRepository = i18n.NewError("/diff needs a git repository. /changes shows what the agent has changed")

// What the plugin declares. showAction has the result of readAction sent as news, for a view.
var (
	readAction = plugin.Action[plugin.None, filediff.Set]{Plugin: id, Name: "uncommitted"}
	showAction = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "show"}
	shown      = plugin.News[filediff.Set]{Plugin: id}
)

func setup(_ context.Context, host plugin.Host) error {
	read := func(ctx context.Context, _ plugin.None) (filediff.Set, error) { return uncommitted(ctx, host) }
	readAction.Serve(host, read)
	showAction.On(host, func(ctx context.Context, _ plugin.None) error {
		set, err := uncommitted(ctx, host)
		if err == nil {
			shown.Emit(host, set)
		}
		return err
	})
	tell := func(ctx context.Context, _ string) error {
		set, err := uncommitted(ctx, host)
		if err == nil {
			host.Notify(protocol.SeverityInfo, inWords(set))
		}
		return err
	}
	host.AddCommand(plugin.Command{Name: "diff", Description: diffHelp, Run: tell, Fallback: true})
	return nil
}

func inWords(set filediff.Set) string {
	if len(set.Files) == 0 {
		return allClean
	}
	var text strings.Builder
	for _, file := range set.Files {
		cut := file.Cut
		file.SetPatch(file.Patch, maxToldBytes-text.Len())
		text.WriteString(file.Summary() + "\n" + file.Patch)
		if cut+file.Cut > 0 {
			text.WriteString("… " + lineCount(cut+file.Cut, "more ") + "\n")
		}
	}
	if set.Unlisted > 0 {
		text.WriteString(moreFiles(set.Unlisted))
	}
	return strings.TrimRight(text.String(), "\n")
}

// uncommitted compares the whole work tree with the last commit. It starts no program that the repository names.
func uncommitted(ctx context.Context, host plugin.Host) (set filediff.Set, err error) {
	env := host.Shell("").Env
	found, err := git.In(host.Info().WorkDir, env).Output(ctx, "rev-parse", "--show-toplevel")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return set, errNoRepository
	} else if err != nil {
		return set, err
	}
	top := strings.TrimSuffix(found, "\n")
	repo, err := git.In(top, env).Offline().WithoutFilters(ctx)
	if err != nil {
		return set, err
	}
	files, err := trackedChanges(ctx, repo)
	if err != nil {
		return set, err
	}
	untracked, err := repo.Records(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	set.Unlisted = max(len(files)+len(untracked)-maxFiles, 0)
	for _, name := range untracked[:max(len(untracked)-set.Unlisted, 0)] {
		files = append(files, newFile(top, name))
	}
	set.Files = files[:min(len(files), maxFiles)]
	slices.SortStableFunc(set.Files, func(a, b filediff.File) int { return strings.Compare(a.Path, b.Path) })
	room := maxSetBytes
	for i := range set.Files {
		file := &set.Files[i]
		file.SetPatch(host.Secrets().Mask(strings.ToValidUTF8(file.Patch, "\ufffd")), min(room, maxPatchBytes))
		room -= len(file.Patch)
	}
	return set, err
}

func trackedChanges(ctx context.Context, repo git.Runner) ([]filediff.File, error) {
	base, err := repo.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil { // there is no commit yet
		base, err = repo.Output(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	if err != nil {
		return nil, err
	}
	repo = repo.WithConfig(fmt.Sprint("core.bigFileThreshold=", maxFileSize), "diff.suppressBlankEmpty=false")
	patch, err := repo.Output(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames",
		"--no-prefix", "--ignore-submodules=dirty", "--submodule=short", "--unified=3", strings.TrimSpace(base), "--")
	return splitPatch(patch), err
}

// splitPatch reads git's diff of several files, which has neither renames nor prefixes.
func splitPatch(patch string) (files []filediff.File) {
	for _, section := range strings.Split("\n"+patch, "\ndiff --git ")[1:] {
		header, hunks, hasHunks := strings.Cut(section, "\n@@ ")
		names, _, _ := strings.Cut(header, "\n")
		file := filediff.File{Path: names[:len(names)/2], Status: "modified"}
		if unquoted, err := strconv.Unquote(file.Path); err == nil && file.Path[0] == '"' {
			file.Path = unquoted
		}
		if strings.Contains(header, "\nnew file mode") {
			file.Status = "created"
		} else if strings.Contains(header, "\ndeleted file mode") {
			file.Status = "deleted"
		}
		if strings.Contains(header, "\nBinary files") {
			file.Note = i18n.ID("binary or large")
		} else if strings.Contains(header, "\nold mode") {
			file.Note = i18n.ID("mode changed")
		}
		if hasHunks {
			file.Patch = "@@ " + strings.TrimSuffix(hunks, "\n") + "\n"
			file.Added, file.Removed = strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
		}
		files = append(files, file)
	}
	return files
}

// newFile follows no link, which may lead out of the project.
func newFile(top, name string) filediff.File {
	file, path := filediff.File{Path: name, Status: "created"}, filepath.Join(top, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		file.Note = i18n.ID("lines not shown")
		return file
	}
	content, err := safefile.Read(path, maxFileSize)
	switch {
	case errors.Is(err, os.ErrPermission):
		file.Note = i18n.ID("lines not shown")
	case err != nil || bytes.IndexByte(content, 0) >= 0:
		file.Note = i18n.ID("binary or large")
	case len(content) > 0:
		lines := strings.TrimSuffix(string(content), "\n")
		file.Added = strings.Count(lines, "\n") + 1
		file.Patch = fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s\n", file.Added, strings.ReplaceAll(lines, "\n", "\n+"))
	}
	return file
}
