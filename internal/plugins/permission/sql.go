package permission

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// sqlToken is a string, a comment, a word or a mark.
var sqlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'[^']*'|--\s[^\n]*|/\*(?s:.*?)\*/|\w+|[;()=]`)
})

// changesEveryRow finds a DELETE or an UPDATE that has no condition, or one that always holds.
func changesEveryRow(code string) bool {
	tokens := slices.DeleteFunc(sqlToken().FindAllString(";"+strings.ToLower(code), -1), func(token string) bool {
		return strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*")
	})
	for len(tokens) > 0 {
		// After these, as in ON DELETE or FOR UPDATE, no statement starts.
		previous, rest := tokens[0], tokens[1:]
		tokens = rest
		if len(rest) < 2 || oneOf(previous, "on do for key explain plan grant revoke before after or of then") {
			continue
		}
		if rest[0] != "update" && (rest[0] != "delete" || rest[1] != "from") {
			continue
		}
		words, length := statement(rest)
		tokens = rest[length:]
		if words[0] == "update" && !slices.Contains(words, "set") {
			continue
		}
		at := slices.IndexFunc(words, func(word string) bool { return oneOf(word, "where limit join") })
		if at < 0 || words[at] == "where" && oneOf(strings.Join(words[at+1:], ""), "1 1=1 true") {
			return true
		}
	}
	return false
}

// statement returns the tokens of the first that stand in no brackets, and how many it has in all.
func statement(tokens []string) (words []string, length int) {
	depth := 0
	for i, token := range tokens {
		switch {
		case token == ";", token == ")" && depth == 0:
			return words, i
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth == 0:
			words = append(words, token)
		}
	}
	return words, len(tokens)
}

// emptiesCollection is changesEveryRow for MongoDB's shell.
func emptiesCollection(code string) bool {
	code = strings.Join(strings.Fields(code), "")
	return slices.ContainsFunc([]string{
		".drop()", ".deleteMany({})", ".deleteMany()", ".remove({})", ".updateMany({},",
	}, func(call string) bool {
		return strings.Contains(code, call)
	})
}
