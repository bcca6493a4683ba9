package script

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func texts(words []Word) (all []string) {
	for _, word := range words {
		all = append(all, word.Text)
	}
	return all
}

func programs(line string, keep func(*Command) bool) string {
	var found []string
	for _, command := range Read(line).Commands {
		if command.Program != "" && keep(command) {
			found = append(found, command.Program)
		}
	}
	return strings.Join(found, " ")
}

func last(line string) *Command {
	commands := Read(line).Commands
	return commands[len(commands)-1]
}

func readable() map[string]string {
	return map[string]string{
		"a; b && c || d | e |& f\ng & h":                   "a b c d e f g h",
		"(a; { b; }); if c; then d; elif e; then f; fi":    "a b c d e f",
		"for x in $(a); do b; done; while c; do d; done":   "a b c d",
		"case $(a) in x) b;; esac; f() { c; }; coproc d":   "a b c d",
		"a $(b `c`) <(d) \"${x:-$(e)}\" $(( $(f) + 1 ))":   "c b d e f a",
		"x=$(a) y=($(b)); export z=$(c); [[ $(d) ]]":       "a b c export d",
		"a > $(b) 2> >(c)":                                 "b c a",
		"cat <<EOF\nsudo x $(a)\nEOF":                      "a cat",
		"cat <<'EOF'; b\n$(a)\nEOF":                        "cat b",
		"cat <<\\EOF\n$(a)\nEOF":                           "cat",
		"echo 'a; b' \"c | d\" # ; e":                      "echo",
		`/bin/RM; \a; "b"'c'; $'\x64'; $HOME/bin/e; f.exe`: "rm a bc d e f",
		"env -i -u X A=1 nice -n 5 timeout -s 9 3 a":       "env nice timeout a",
		"time nohup stdbuf -oL ionice -c 3 setsid -f a":    "time nohup stdbuf ionice setsid a",
		"command -v a; command b; exec -a x c; builtin d":  "command command b exec c builtin d",
		"sudo -u root -E A=1 a -l; sudo -l b; doas c":      "sudo a sudo doas c",
		"a | xargs -0 -n 1 b; xargs -I % c %":              "a xargs b xargs c",
		`find . -exec a {} \; -o -execdir b + {} +`:        "find a b",
		"watch -n 1 'a | b'; flock f -c c; env -S 'd x'":   "watch a b flock c env d",
		`bash -euo pipefail +x -c 'a; sh -c "b"' c`:        "bash a sh b",
		"su root -c a; eval 'b;' c; trap d EXIT":           "su a eval b c trap d",
		"sh <<EOF\na\nEOF\nbash -s x <<< b":                "sh a bash b",
		"echo a | sh; printf 'b\\nc' | sudo bash -":        "echo sh a printf sudo bash b c",
		"cat <<'EOF' | zsh\na\nEOF":                        "cat zsh a",
		"bash build.sh; a | sh x.sh; . ./env; [ -f x ]":    "bash a sh . [",
		"a \\\n  b\r\nc\r\n":                               "a c",
	}
}

func TestFindsEveryCommandAndNoOther(t *testing.T) {
	for line, want := range readable() {
		assert.Equal(t, want, programs(line, func(*Command) bool { return true }), line)
		assert.Empty(t, Read(line).Gaps, line)
	}
}

func TestReportsWhatItCannotRead(t *testing.T) {
	for line, want := range map[string]GapKind{
		"echo 'open":                       BadSyntax,
		"sh -c 'if'":                       BadSyntax,
		"$tool x":                          UnknownProgram,
		"/bin/r? x":                        UnknownProgram,
		"{rm,x}":                           UnknownProgram,
		"env $(a)":                         UnknownProgram,
		"a | sh":                           UnknownCode,
		"a | sudo -s":                      UnknownCode,
		"a > >(sh)":                        UnknownCode,
		"sh < <(a)":                        UnknownCode,
		". <(a)":                           UnknownCode,
		`eval "$(a)"`:                      UnknownCode,
		`sh -c "a $x"`:                     UnknownCode,
		"a | xargs sh -c":                  UnknownCode,
		strings.Repeat("a|", 20_000) + "a": PastLimit,
		strings.Repeat("env ", 50) + "a":   PastLimit,
		strings.Repeat("eval ", 50) + "a":  PastLimit,
		strings.Repeat("$(", 400_000):      PastLimit,
		strings.Repeat("(", MaxBytes):      PastLimit,
		strings.Repeat("a", MaxBytes+1):    PastLimit,
	} {
		gaps := Read(line).Gaps
		require.NotEmpty(t, gaps, "%.40s", line)
		assert.Equal(t, want, gaps[0].Kind, "%.40s: %s", line, gaps[0].Reason)
	}
	assert.Equal(t, "a", programs("a\nif", func(*Command) bool { return true }), "what precedes an error runs")
	assert.Empty(t, Read(strings.Repeat("a && ", 5000)+"a").Gaps, "a long list is not a deep one")
}

func TestWords(t *testing.T) {
	args := last(`a 'x y' "q\"\n" b\ c src/$f.go *.go '*' x{1,2} {} "$(b)"`).Args
	assert.Equal(t, []string{"x y", `q"\n`, "b c", "src/${f}.go", "*.go", "*", "x{1,2}", "{}", Hole}, texts(args))
	for i, known := range []bool{true, true, true, false, true, true, false, true, false} {
		assert.Equal(t, known, args[i].Known, args[i].Text)
		assert.Equal(t, i == 4, args[i].Pattern, args[i].Text)
	}
	assert.Equal(t, "src/", args[3].Prefix)
	assert.Equal(t, "b", args[8].From[0].Program)
}

func TestSpans(t *testing.T) {
	for line, want := range map[string]string{
		"é && X=1 rm -r 'a b' > log": "rm -r 'a b'",
		"a | xargs -0 rm -r":         "rm -r",
		`a; sh -c 'b; eval "c"' x`:   `'b; eval "c"'`,
		"echo rm x | sh":             "rm x",
	} {
		span := last(line).Span
		assert.Equal(t, want, line[span.Start:span.End])
	}
}

func TestSurroundings(t *testing.T) {
	steps := programs("a && b | c; (d); timeout 1 e; f & for x in 1; do g; done; if h; then i; fi; "+
		"j() { k; }; sh -c l; m $(n); xargs o",
		func(c *Command) bool { return c.Step })
	assert.Equal(t, "a b c d timeout e sh m xargs", steps)

	inner := last("curl x | tee y | sudo env sh -c 'f() { a; }'")
	assert.Equal(t, []string{"sudo", "env", "sh"}, inner.Under)
	assert.Equal(t, "f", inner.Function)
	require.Len(t, inner.Piped, 2)
	assert.Equal(t, "curl", inner.Piped[0].Program)

	var files []string
	for _, redirect := range last("a <in >out 2>&1 >>log &>all >&both 3>&- <<<x").Redirects {
		if redirect.Writes {
			files = append(files, redirect.Target.Text)
		}
	}
	assert.Equal(t, []string{"out", "log", "all", "both"}, files)

	for line, want := range map[string]string{
		"cd a && cd ../b; x": "a/../b", "(cd a); cd b | y; x": ".", "cd a; cd /b; x": "/b", "cd; x": "~",
		"cd $d; cd a; x": "${d}/a", "cd a; cd -; x": Hole, "env -C a x": "a",
	} {
		assert.Equal(t, want, last(line).Dir.Text, line)
	}
}

func TestFlags(t *testing.T) {
	args := last("a -rvofile x --force --key=k -n 3 $y -- -z").Args
	flags := ReadFlags(args, "-o -n")
	assert.Equal(t, []string{"x", "${y}", "-z"}, texts(flags.Operands))
	assert.Equal(t, []string{"file", "k", "3"}, texts(flags.Values("-o -n --key")))
	assert.True(t, flags.Has("-v"))
	assert.False(t, flags.Has("-f -z"))
	assert.True(t, flags.Only("-r -v -o -n --force --key"))
	assert.False(t, flags.Only("-r -v -o -n --key"))
	assert.False(t, LeadingFlags(args, "-o").Has("--force"))
	assert.True(t, ReadFlags(last("rm --recur").Args, "").Has("--recursive"))
	assert.False(t, ReadFlags(last("a -v$more").Args, "").Only("-v"))
}

func FuzzRead(f *testing.F) {
	for line := range readable() {
		f.Add(line)
	}
	f.Add("a&b\xe8")
	f.Fuzz(func(t *testing.T, line string) {
		inLine := func(span Span) {
			require.True(t, 0 <= span.Start && span.Start <= span.End && span.End <= len(line), "%v", span)
		}
		read := Read(line)
		for _, gap := range read.Gaps {
			inLine(gap.Span)
		}
		for _, command := range read.Commands {
			inLine(command.Span)
			for _, redirect := range command.Redirects {
				inLine(redirect.Span)
			}
			for _, word := range ReadFlags(command.Args, "-o").Operands {
				require.True(t, strings.HasPrefix(word.Text, word.Prefix))
			}
		}
		// Whatever the text, it is one harmless word once it is quoted.
		if quoted := Read("echo '" + strings.ReplaceAll(line, "'", `'\''`) + "'"); len(quoted.Gaps) == 0 {
			require.Len(t, quoted.Commands, 1)
		}
	})
}
