package resources

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFrontMatterIsReadAsPeopleTypeIt(t *testing.T) {
	for head, want := range map[string]string{
		"description: plain # remark":                       "plain",
		"Description:\t'it''s quoted'":                      "it's quoted",
		"description:tight":                                 "tight",
		"description: 2024":                                 "2024",
		"description: >\n  folded\n  text":                  "folded text",
		"description: Use when: asked":                      "Use when: asked",
		"description: Use when: asked\n  or not\n# remark":  "Use when: asked or not",
		"description: [WIP] Soon":                           "[WIP] Soon",
		"description: [file]":                               "[file]",
		"description: *Bold* start":                         "*Bold* start",
		"description: `code` first":                         "`code` first",
		`description: "Quoted" start`:                       `"Quoted" start`,
		"description: old\ndescription: new":                "new",
		"other: a: b\ndescription: \"two\n  lines\"":        "two lines",
		"tools:\n- a\nother: a: b\n\ndescription: 'quoted'": "quoted",
		"metadata:\n  description: nested":                  "",
		"description:":                                      "",
	} {
		parsed, err := parseMarkdown("--- \n" + head + "\n---\n\nThe body.\n---\nMore.")
		require.NoError(t, err, head)
		assert.Equal(t, want, parsed.fields["description"], head)
		assert.Equal(t, "The body.\n---\nMore.", parsed.body)
	}
	_, err := parseMarkdown("---\n" + strings.Repeat("a: b\n", 20_000) + "---\n")
	assert.ErrorContains(t, err, "limit of 64 KB")
}

func TestTemplatesDescribeThemselves(t *testing.T) {
	set := newHome(t, files{
		"agent/prompts/a.md": "\ufeff\r\n---\r\ndescription: Review\r\nargument-hint: [focus]\r\n---\r\nOne\r\n$1\r\n",
		"agent/prompts/b.md": "\r" + strings.Repeat("é", 61) + "\rMore.",
	}).mustLoad()
	assert.Equal(t, "Review [focus]", set.Templates[0].Description+" "+set.Templates[0].ArgumentHint)
	assert.Equal(t, strings.Repeat("é", 60)+"...", set.Templates[1].Description)
	for typed, want := range map[string]string{"/a\ttwo": "One\ntwo", "/ab": "/ab", "a": "a", "/": "/", "see /a": "see /a"} {
		text, err := set.Expand(typed)
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
}

func TestArgumentsSplitAtSpacesOutsideQuotes(t *testing.T) {
	for text, want := range map[string][]string{
		"a \n b":                {"a", "b"},
		`"a b" 'c "d"' "" "e"f`: {"a b", `c "d"`, "", "ef"},
		`it doesn't, won't`:     {"it", "doesn't,", "won't"},
		`"open a 'b c'`:         {`"open`, "a", "b c"},
		`"the \"x\" C:\dir"`:    {`the "x" C:\dir`},
	} {
		assert.Equal(t, want, SplitArguments(text), text)
	}
}

func TestPlaceholdersTakeArguments(t *testing.T) {
	for body, want := range map[string]string{
		"$1|$3|$4|$0|$10":                 "a|$1|||",
		"$@|$ARGUMENTS|${@:-none}":        `a "b c"  $1|a "b c"  $1|a "b c"  $1`,
		"${2:-x}|${4:-$1}|${0:-zero}":     "b c|$1|zero\n\n$1",
		"Fix $1":                          "Fix a\n\n\"b c\"  $1",
		"It costs $5":                     "It costs \n\na \"b c\"  $1",
		"${@:2}|${@:0:1}|${@:2:0}|${@:9}": "b c $1|a||",
		"${@:2:99999999999999999999}":     "b c $1",
		"$HOME ${1} $":                    "$HOME ${1} $\n\na \"b c\"  $1",
	} {
		assert.Equal(t, want, substitute(body, `a "b c"  $1`), body)
	}
	assert.Equal(t, "none", substitute("${ARGUMENTS:-none}", ""))
	assert.Equal(t, "Alone", substitute("Alone", ""))
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a: b\n  c\n# d\nlist:\n- &x [*x]\n---\nbody")
	f.Add("---\n<<: {a: b}\n? [c]\n: d\n---")
	f.Fuzz(func(t *testing.T, text string) {
		head, body := splitFrontMatter(text)
		require.True(t, strings.HasPrefix(text, head) && strings.HasSuffix(text, body))
		if parsed, err := parseMarkdown(text); head == "" {
			require.NoError(t, err)
			require.Equal(t, strings.TrimSpace(text), parsed.body)
		}
	})
}

func FuzzArguments(f *testing.F) {
	f.Add(`"a \" b" it's 'c`, "$1 ${2:-x} ${@:2:1}")
	f.Fuzz(func(t *testing.T, text, body string) {
		essence := func(s string) string {
			return strings.Join(strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(s)), "")
		}
		require.Equal(t, essence(text), essence(substitute("${@:1}", text)), "only quotes and spaces may go")
		require.Equal(t, text, substitute("$@", text))
		if filled := substitute(body, ""); !strings.Contains(body, "$") {
			require.Equal(t, body, filled)
		}
	})
}
