package models

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"archimedes/internal/provider/catalog"
	"archimedes/llm"
)

// modelName is an id taken apart, in lower case. That of us.anthropic.claude-haiku-4-5-20251001-v1:0 has the prefix
// "us.anthropic.", the words claude and haiku and the version 4.5, and is dated.
type modelName struct {
	prefix  string
	words   []string
	version []int
	// dated says that it has numbers beside its version, which name one snapshot.
	dated bool
}

func parseName(id string) modelName {
	id = strings.ToLower(id)
	start := strings.LastIndexByte(id, '/') + 1
	for i := start + 1; i+1 < len(id); i++ {
		if id[i] == '.' && unicode.IsLetter(rune(id[i-1])) && unicode.IsLetter(rune(id[i+1])) {
			start = i + 1
		}
	}
	name, inVersion := modelName{prefix: id[:start]}, false
	for _, word := range wordsOf(id[start:]) {
		digits := strings.TrimLeftFunc(word, unicode.IsLetter)
		letters, numbers := strings.TrimSuffix(word, digits), parseNumbers(digits)
		switch {
		case numbers == nil:
			name.words = append(name.words, word)
			inVersion = false
		case numbers[0] < 100 && digits[0] != '0' && name.version == nil, inVersion && letters == "" && len(digits) < 3:
			if len(letters) > 1 { // as in qwen3, but not v4 or k3
				name.words = append(name.words, letters)
			}
			name.version = append(name.version, numbers...)
			inVersion = true
		default:
			name.dated, inVersion = true, false
		}
	}
	return name
}

// parseNumbers reads "5", and "5p3" as some providers spell 5.3. It returns nil for any other text.
func parseNumbers(text string) (numbers []int) {
	for part := range strings.SplitSeq(text, "p") {
		number, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
}

// fold makes opus-4.6, Opus 4.6 and opus-4-6 the same.
func fold(text string) string {
	return strings.Map(func(c rune) rune {
		if c == '.' || c == ' ' || c == '_' {
			return '-'
		}
		return unicode.ToLower(c)
	}, text)
}

// brand is the first word, such as claude or gpt.
func (n modelName) brand() string {
	if len(n.words) == 0 {
		return ""
	}
	return n.words[0]
}

// sameBrand returns the models whose id starts as id does, up to its brand.
func sameBrand(models []*llm.Model, id string) []*llm.Model {
	wanted := parseName(id)
	return filter(models, func(model *llm.Model) bool {
		name := parseName(model.ID)
		return id != "" && name.prefix == wanted.prefix && name.brand() == wanted.brand()
	})
}

// brand is what the table of providers tells of a maker's models.
type brand struct {
	// place is that of its first provider in the table, from 1.
	place     int
	providers []string
	// mainLine has the words of its default model, such as opus or sol, which therefore mark no variant.
	mainLine []string
}

var brands = sync.OnceValue(func() map[string]brand {
	all := map[string]brand{}
	for i, p := range catalog.Providers() {
		if name := parseName(p.Default); p.Maker {
			known := all[name.brand()]
			all[name.brand()] = brand{
				cmp.Or(known.place, i+1), append(known.providers, p.ID), append(known.mainLine, name.words...),
			}
		}
	}
	return all
})

var builtInProviders = sync.OnceValue(catalog.Providers)

// isFirstHand reports whether a model comes from its maker, or from a provider that the user added.
func isFirstHand(model *llm.Model) bool {
	return slices.Contains(brands()[parseName(model.ID).brand()].providers, model.Provider) ||
		!slices.ContainsFunc(builtInProviders(), func(p catalog.Provider) bool { return p.ID == model.Provider })
}

// extras counts the words that make a model a variant of what was typed, such as fast, pro or free.
func (n modelName) extras(typed string) int {
	expected := slices.Concat(wordsOf(typed), parseName(typed).words, brands()[n.brand()].mainLine,
		[]string{n.brand(), "preview", "latest"})
	return len(filter(n.words, func(word string) bool { return !slices.Contains(expected, word) }))
}

func isPlain(model *llm.Model, typed string) bool { return parseName(model.ID).extras(typed) == 0 }

// standsFor reports whether a model is the plain one of the very version that was typed.
func standsFor(model *llm.Model, typed string) bool {
	return isPlain(model, typed) && slices.Equal(parseName(model.ID).version, parseName(typed).version)
}

// bestOf returns the newest plain model for what was typed, the first of several as good, or nil for no models.
func bestOf(models []*llm.Model, typed string) (best *llm.Model) {
	var least []int
	for _, model := range models {
		if faults := penalties(model, typed); best == nil || slices.Compare(faults, least) < 0 {
			best, least = model, faults
		}
	}
	return best
}

// penalties lists what speaks against a model, the weightiest first.
func penalties(model *llm.Model, typed string) []int {
	unless := func(good bool) int {
		if good {
			return 0
		}
		return 1
	}
	spaced := func(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }
	name := parseName(model.ID)
	version := append(slices.Clone(name.version), 0, 0, 0)
	// The mini in gemini is an accident.
	spelled := strings.Contains(spaced(model.ID), spaced(typed)) || slices.Contains(name.words, strings.ToLower(typed))
	return []int{
		unless(spelled),
		unless(isFirstHand(model)),
		name.extras(typed),
		// The versions of different makers do not compare.
		cmp.Or(brands()[name.brand()].place, len(builtInProviders())+1),
		unless(name.version != nil && spaced(strings.ToLower(model.ID)[len(name.prefix):]) == spaced(typed)),
		unless(!name.dated),
		-version[0], -version[1], -version[2],
		len(name.words),
		// Bedrock serves this form of an id in every region.
		unless(strings.HasPrefix(name.prefix, "global.")),
		len(name.prefix),
	}
}
