package wire

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"archimedes/llm"
)

// remedy is a change to a request that answers a provider's refusal. None changes what the conversation says.
type remedy struct {
	name string
	// refusal matches the provider's words, in lower case.
	refusal func() *regexp.Regexp
	// apply reports whether there was anything to change.
	apply func(a *amended, words string) bool
}

const (
	unknownField = `unknown|unrecognized|unexpected|unsupported|not supported|does not support|not permitted|not allowed|` +
		`not enabled|extra_forbidden`
	limitField = `max_?(output_?|completion_?)?tokens|maximum tokens`
	// optionalFields ask for nothing that a reply depends on. Those that keep data private are not among them.
	optionalFields = `stream_options store prompt_cache_key prompt_cache_retention prompt_cache_options include fallbacks
		parallel_tool_calls tool_stream reasoning_effort reasoning output_config thinking enable_thinking prompt_mode
		chat_template_kwargs max_output_tokens temperature top_p`
)

// remedies are tried in order, the most particular first.
var remedies = []remedy{
	{"drop old thinking", anyOf(
		`bound to a different conversation`, `invalid .?signature.? in .?thinking`,
		`invalid .?data.? in .?redacted_thinking`,
		`thinking.? blocks .*cannot be modified`, `invalid_encrypted_content`,
		`encrypted content .*could not be (verified|decrypted)`,
		`(corrupted|invalid) thought.signature`, `thought.signature is not valid`), dropThinking},
	{
		"bind no thinking", anyOf(`block_binding`, `thinking-binding-controls`),
		compat(Object{"supportsMidConvoEffort": false, "forceAdaptiveThinking": true}),
	},
	{"think adaptively", anyOf(`thinking\.type\.enabled.{0,3} is not supported`), compat(Object{
		"forceAdaptiveThinking": true,
	})},
	{
		"think on a budget", anyOf(`adaptive thinking is not supported`,
			`thinking\.type\.adaptive.{0,3} is not supported`, `tag .adaptive.`),
		compat(Object{"supportsMidConvoEffort": false, "forceAdaptiveThinking": false}),
	},
	{"stream calls whole", anyOf(`eager_input_streaming`), compat(Object{"supportsEagerToolInputStreaming": false})},
	{
		"use the system role", anyOf(`role.{0,80}developer`, `developer.{0,80}role`, `developer is not`),
		compat(Object{"supportsDeveloperRole": false}),
	},
	{"rename the output limit", near(`max_(completion_)?tokens`, unknownField), renameLimit},
	{"learn the context window", statedWindow, narrowWindow},
	{"lower the output limit", near(limitField,
		`too large|at most|exceed|range|范围|less than|<=|≤|> ?\d|maximum (allowed|value)`), lowerLimit},
	{"think at another level", anyOf(
		`thinking\.type\.disabled`,
		`(reasoning|thinking).{0,60}(mandatory|cannot be (disabled|turned off)|always (on|enabled))`,
		`budget 0 is invalid`, `thinking_budget to 0`, `only works in thinking mode`,
		`thinking.level \w+ is not supported`,
		`(effort|thinking|reasoning).{0,120}(supported (values|levels)|should be|must be one of|invalid (value|option))`,
		`(unsupported|invalid) value: .(none|minimal|low|medium|x?high|max)\b`,
		`(support|invalid|unsupported) (reasoning.)?effort (level|value)`), hideLevel},
	{"do not think", anyOf(`does not support (thinking|reasoning)`,
		`(thinking|reasoning) is not (supported|enabled)`), stopThinking},
	{"omit a field", anyOf(unknownField), omitFields},
}

var (
	statedWindow = anyOf(
		`(?:context length (?:is only|is|of) |max_model_len=(?:max_total_tokens=)?|\+ .max_new_tokens. must be <= )(\d+)`,
	)
	numbers = anyOf(`\b\d+\b( \(exclusive\))?`)
)

// near matches two patterns within a sentence of each other.
func near(a, b string) func() *regexp.Regexp {
	return anyOf("("+a+").{0,80}("+b+")", "("+b+").{0,80}("+a+")")
}

func compat(members Object) func(*amended, string) bool {
	return func(a *amended, _ string) bool { return a.setCompat(members) }
}

func dropThinking(a *amended, _ string) bool {
	if a.encodings == nil {
		a.encodings = new(llm.Encodings)
	}
	return a.encodings.DropThinking(a.original.Messages)
}

func renameLimit(a *amended, words string) bool {
	for _, names := range [][2]string{
		{"max_tokens", "max_completion_tokens"}, {"max_completion_tokens", "max_tokens"},
	} {
		if a.sent[names[0]] != nil && strings.Contains(words, names[0]) {
			return a.setCompat(Object{"maxTokensField": names[1]})
		}
	}
	return false
}

// narrowWindow helps where the output limit alone made a request too long. Otherwise only compaction does.
func narrowWindow(a *amended, words string) bool {
	window, _ := strconv.Atoi(statedWindow().FindStringSubmatch(words)[1])
	blamed := slices.Contains(numbers().FindAllString(words, -1), strconv.Itoa(OutputLimit(a.request(), 0)))
	return blamed && window < a.model.ContextWindow && estimateInput(a.request())+AnswerRoom < window &&
		a.correct(func(m *llm.Model) { m.ContextWindow = window })
}

// lowerLimit takes the largest limit that the refusal names, or else halves it.
func lowerLimit(a *amended, words string) bool {
	asked, named := OutputLimit(a.request(), Budget(a.request())), 0
	for _, text := range numbers().FindAllString(words, -1) {
		digits, exclusive := strings.CutSuffix(text, " (exclusive)")
		n, _ := strconv.Atoi(digits)
		if exclusive {
			n--
		}
		if n < asked {
			named = max(named, n)
		}
	}
	if named < AnswerRoom {
		named = asked / 2
	}
	return named >= AnswerRoom && !saysOverflow().MatchString(words) && a.correct(func(m *llm.Model) {
		m.MaxTokens = named
	})
}

// hideLevel moves on to the next level that the model offers, as if the catalogue had known.
func hideLevel(a *amended, _ string) bool {
	refused := level(a.request())
	return len(a.model.Levels()) > 1 && a.correct(func(m *llm.Model) { m.ThinkingLevelMap[refused] = nil })
}

func stopThinking(a *amended, _ string) bool {
	return a.model.Reasoning && a.correct(func(m *llm.Model) { m.Reasoning = false })
}

func omitFields(a *amended, words string) bool {
	before := len(a.omitted)
	for name := range strings.FieldsSeq(optionalFields) {
		if a.sent[name] != nil && near(mention(name), unknownField)().MatchString(words) {
			a.omitted = append(slices.Clip(a.omitted), name)
		}
	}
	return len(a.omitted) > before
}

// mention is a pattern for a field's name, in snake or camel case. One that is an ordinary word counts only in quotes,
// in a list or as a path, so that "thinking" in a sentence does not.
func mention(name string) string {
	if strings.Contains(name, "_") {
		return `\b` + strings.ReplaceAll(name, "_", "_?") + `\b`
	}
	return `(["'\x60]|[:,] |body\.)` + name + `(["'\x60:,.\\]|$)`
}
