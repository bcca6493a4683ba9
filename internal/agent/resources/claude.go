package resources

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/internal/agent/packages"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/protocol"
)

// claudeDir is where Claude Code keeps its files, at home and in a project.
const claudeDir = ".claude"

// claudeFolders are the folders in it that have our kinds of resources.
var claudeFolders = map[kind]string{skills: "skills", templates: "commands"}

// IsClaudes reports whether a resource was found among the files of Claude Code.
func IsClaudes(source protocol.SourceInfo) bool {
	return source.Source == "auto" && filepath.Base(source.BaseDir) == claudeDir
}

// inClaudeDirs returns what Claude Code would load for a layer, less what the layer's rules leave out.
func (l *loader) inClaudeDirs(k kind, layer config.Layer) (found []Found) {
	folder := claudeFolders[k]
	var dirs []string
	switch {
	case folder == "":
	case layer.Project:
		dirs = projectDirs(l.env, l.workDir, claudeDir, folder)
	case l.env.Home() != "":
		dirs = []string{filepath.Join(l.env.Home(), claudeDir)}
	}
	_, signed := splitRules(l.env, k.listedIn(layer))
	for _, dir := range dirs {
		paths := collect(k, filepath.Join(dir, folder), layout{})
		paths = slices.DeleteFunc(paths, func(path string) bool { return k == skills && !IsSkillFile(path) })
		from := protocol.SourceInfo{
			Source: "auto", Scope: string(packages.ScopeOf(layer)), Origin: "top-level", BaseDir: dir,
		}
		found = append(found, judge(paths, from, signed, dir)...)
	}
	return found
}

// claudeAgentPlaces returns the user's, and then a project's from its top down.
func claudeAgentPlaces(env environ.Env, workDir string) []AgentPlace {
	places := []AgentPlace{{"global", filepath.Join(env.Home(), claudeDir, "agents"), false}}
	for _, dir := range slices.Backward(projectDirs(env, workDir, claudeDir, "agents")) {
		places = append(places, AgentPlace{"global", filepath.Join(dir, "agents"), true})
	}
	return places
}

// claudeCommandName returns "git:push" for .claude/commands/git/push.md, and "" for a file elsewhere.
func claudeCommandName(path string) string {
	_, inside, found := strings.Cut(filepath.ToSlash(path), "/"+claudeDir+"/"+claudeFolders[templates]+"/")
	if !found {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(inside, filepath.Ext(inside)), "/", ":")
}

var indexedArgument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$ARGUMENTS\[(\d{1,3})\]`) })

// withOurPlaceholders turns $ARGUMENTS[0], the first argument, into ${1:-}.
func withOurPlaceholders(body string) string {
	if !strings.Contains(body, "$ARGUMENTS[") {
		return body
	}
	return indexedArgument().ReplaceAllStringFunc(body, func(match string) string {
		index, _ := strconv.Atoi(indexedArgument().FindStringSubmatch(match)[1]) // it is digits
		return fmt.Sprintf("${%d:-}", index+1)
	})
}
