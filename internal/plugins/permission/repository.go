package permission

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/shell/sandbox"
)

const maxGitFile = 1 << 20

// openRepository gives access to git's directories, but for the files from which git takes code to run.
func (c *confinement) openRepository(access sandbox.Access, own, common string) {
	c.add(access, common, own)
	c.Kept = c.closedWorkTrees(common)
	workTrees := slices.Concat(c.Kept, []string{own, common})
	slices.Sort(workTrees)
	repositories := []string{common}
	for _, dir := range slices.Compact(workTrees) {
		c.protect(filepath.Join(dir, "config.worktree"), filepath.Join(dir, "commondir"))
		repositories = append(repositories, submodules(filepath.Join(dir, "modules"))...)
	}
	for _, dir := range repositories {
		c.add(access, dir)
		c.protect(filepath.Join(dir, "hooks"), filepath.Join(dir, "config"))
		c.GitConfigs = append(c.GitConfigs, filepath.Join(dir, "config"))
	}
}

// closedWorkTrees returns git's directories for the linked work trees that commands can neither remove nor prune.
func (c *confinement) closedWorkTrees(common string) (dirs []string) {
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range entries {
		dir := filepath.Join(common, "worktrees", entry.Name())
		pointer, _ := safefile.Read(filepath.Join(dir, "gitdir"), maxGitFile)
		dotGit := resolve(dir, strings.TrimSpace(string(pointer)))
		if safefile.RealPath(dir) == dir && exists(dotGit) && c.Access(dotGit) != sandbox.Write {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// submodules returns the repositories below a folder of them. Their names may have slashes, and they may nest.
func submodules(dir string) (found []string) {
	if safefile.RealPath(dir) != dir { // a command may have made the link
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		below := filepath.Join(dir, entry.Name())
		if exists(filepath.Join(below, "HEAD")) {
			found = append(found, below)
			below = filepath.Join(below, "modules")
		}
		found = append(found, submodules(below)...)
	}
	return found
}

// isRepository keeps a .git file, which came with the project, from opening just any directory.
func isRepository(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && isDir(filepath.Join(dir, "objects")) &&
		isDir(filepath.Join(dir, "refs"))
}

// namedByGit has the answers of gitsOtherFiles, by the work tree and its settings.
var namedByGit sync.Map

// gitsOtherFiles returns the folder of hooks and the files of more settings that a repository's settings name. A folder
// such as Husky's is left out: each npm install writes it anew, and its hooks run the project's scripts anyway.
func (p *places) gitsOtherFiles(top string) (paths []string) {
	own, common := gitDirs(top)
	shared, _ := safefile.Read(filepath.Join(common, "config"), maxGitFile)
	single, _ := safefile.Read(filepath.Join(own, "config.worktree"), maxGitFile)
	settings := strings.ToLower(string(shared) + string(single))
	if !strings.Contains(settings, "hookspath") && !strings.Contains(settings, "[include") {
		return nil
	}
	key := [...]string{top, string(shared), string(single)}
	if known, isKnown := namedByGit.Load(key); isKnown {
		return known.([]string)
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	records, err := git.In(top, p.env).Records(ctx, "config", "-z", "--show-origin", "--type=path", "--get-regexp",
		`^(core\.hookspath|include(if\..*)?\.path)$`)
	isOfNPM := regexp.MustCompile(`(^|/)(\.husky|node_modules)(/|$)`).MatchString
	for ; len(records) >= 2; records = records[2:] {
		origin, inFile := strings.CutPrefix(records[0], "file:")
		name, path, _ := strings.Cut(records[1], "\n")
		from := top
		if name != "core.hookspath" {
			from = filepath.Dir(resolve(top, origin))
		}
		// Git's manual has /dev/null for switching the hooks off.
		if named := resolve(from, path); inFile && named != os.DevNull && !isOfNPM(path) && !within(named, top) {
			paths = append(paths, named)
		}
	}
	if err == nil {
		namedByGit.Store(key, paths)
	}
	return paths
}
