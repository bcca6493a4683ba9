package problems

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	maxTold         = 20
	maxMessageRunes = 400
	// detailsMember is where a result's details have the problems that it tells of.
	detailsMember = "problems"
)

// Describe lists problems below a heading, with paths from dir.
func Describe(heading, dir string, found []Problem) string {
	lines := []string{heading}
	for _, p := range shown(dir, found) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", p.Path, p.Line+1, p.Message))
	}
	if more := len(found) - maxTold; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Report adds Describe to a result, and the problems to its details.
func Report(result tool.Result, heading, dir string, found []Problem) tool.Result {
	result.Content = append(slices.Clip(result.Content), llm.Text("\n"+Describe(heading, dir, found)))
	all := jsonx.MustMarshal(append(Reported(result), shown(dir, found)...))
	if members, isObject := jsonx.Members(result.Details); isObject {
		members = slices.DeleteFunc(members, func(m jsonx.Member) bool { return m.Name == detailsMember })
		result.Details = jsonx.Object(append(members, jsonx.Member{Name: detailsMember, Value: all}))
	} else if len(result.Details) == 0 {
		result.Details = jsonx.Object([]jsonx.Member{{Name: detailsMember, Value: all}})
	}
	return result
}

// Reported returns what Report has added to a result, as it is shown.
func Reported(result tool.Result) []Problem {
	var details struct {
		Problems []Problem `json:"problems"`
	}
	_ = jsonx.Unmarshal(result.Details, &details) // another shape has none
	return details.Problems
}

func shown(dir string, found []Problem) []Problem {
	found = slices.Clone(found[:min(len(found), maxTold)])
	for i, p := range found {
		found[i].Path = Short(dir, p.Path)
		found[i].Message = fmt.Sprintf("%.*s", maxMessageRunes, strings.Join(strings.Fields(p.Message), " "))
	}
	return found
}

// Short returns a path from dir if it lies within, and else as it is.
func Short(dir, path string) string {
	if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}
