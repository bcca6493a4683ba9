package packages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// version is one of npm's. In a range it may lack its last numbers, as 1.2 and 1.x do.
type version struct {
	numbers    []int
	prerelease string
}

func parseVersion(text string) (v version, ok bool) {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "v"), "+")
	text, v.prerelease, _ = strings.Cut(text, "-")
	for part := range strings.SplitSeq(text, ".") {
		if part == "x" || part == "X" || part == "*" {
			break
		}
		number, err := strconv.Atoi(part)
		if err != nil {
			return version{}, false
		}
		v.numbers = append(v.numbers, number)
	}
	return v, len(v.numbers) <= 3
}

func (v version) whole() bool { return len(v.numbers) == 3 }

func isExact(text string) bool {
	v, ok := parseVersion(strings.TrimPrefix(text, "="))
	return ok && v.whole()
}

// compare looks only at as much as the other has.
func (v version) compare(other version) int {
	order := slices.Compare(v.numbers[:min(len(v.numbers), len(other.numbers))], other.numbers)
	switch {
	case order != 0 || !other.whole():
		return order
	case v.prerelease == "" || other.prerelease == "":
		return cmp.Compare(other.prerelease, v.prerelease) // a release follows its prereleases
	}
	return slices.CompareFunc(strings.Split(v.prerelease, "."), strings.Split(other.prerelease, "."), compareLabels)
}

func compareLabels(a, b string) int {
	x, errX := strconv.Atoi(a)
	y, errY := strconv.Atoi(b)
	if errX != nil || errY != nil {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(x, y)
}

func compareVersions(a, b string) int {
	x, _ := parseVersion(a)
	y, _ := parseVersion(b)
	return cmp.Or(x.compare(y), cmp.Compare(len(x.numbers), len(y.numbers)))
}

// satisfies reports whether a version is in a range. Any will do for what is no range, such as a tag. A prerelease
// counts wherever its order puts it: npm has chosen it, and the question is only whether to ask npm again.
func satisfies(installed, wanted string) bool {
	v, _ := parseVersion(installed)
	for alternative := range strings.SplitSeq(wanted, "||") {
		if from, to, ok := strings.Cut(alternative, " - "); ok {
			alternative = ">=" + from + " <=" + to
		}
		holds, sign := true, ""
		for word := range strings.FieldsSeq(alternative) {
			bare := strings.TrimLeft(word, "<>=~^")
			sign += word[:len(word)-len(bare)]
			if bare == "" {
				continue
			}
			bound, ok := parseVersion(bare)
			if !ok {
				return true
			}
			holds = holds && v.meets(sign, bound)
			sign = ""
		}
		if holds {
			return true
		}
	}
	return false
}

func (v version) meets(sign string, bound version) bool {
	order := v.compare(bound)
	keeps := func(count int) bool {
		return order >= 0 && v.compare(version{numbers: bound.numbers[:min(count, len(bound.numbers))]}) <= 0
	}
	switch sign {
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case "~", "~>":
		return keeps(2)
	case "^":
		if at := slices.IndexFunc(bound.numbers, func(n int) bool { return n != 0 }); at >= 0 {
			return keeps(at + 1)
		}
	}
	return order == 0
}
