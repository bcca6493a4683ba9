package permission

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/tool"
)

func ruleOf(t *testing.T, list rulefile.List, text string) []scope {
	scopes, err := scopesOf(rulefile.Rule{List: list, Text: text})
	require.NoError(t, err)
	return scopes
}

func plant(t *testing.T, where *places, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(where.project, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func TestADenyRuleMatchesGenerously(t *testing.T) {
	fresh := newHome(t)
	plant(t, fresh(), map[string]string{"src/vault/a": "", "src/a.pem": ""})
	for rule, test := range map[string]struct{ caught, free []string }{
		"git push *": {
			[]string{
				"git push", "git -C src push -u origin x", "ls && env A=1 timeout 5 /usr/bin/git push",
				"sh -c 'git push'",
				"echo $(git push)", "xargs git push", "git $verb", "x=git; $x push", "git push\n)",
			},
			[]string{"git pull", "git stash push", "git commit -m push", "echo git push", "$CC a.c"},
		},
		"git push --force": {
			[]string{"git push origin main --force", "git push -uf origin x"}, []string{"git push origin main"},
		},
		"rm -rf *": {
			[]string{"rm -fr a", "rm --recursive -v --force a", "sudo rm -R -f a"}, []string{"rm -f a"},
		},
		"kubectl delete *":   {[]string{"kubectl -n prod delete pod a"}, []string{"kubectl get pods"}},
		"curl *example.com*": {[]string{"curl -s https://example.com/a/b"}, []string{"curl localhost"}},
		"> src/vault/*": {
			[]string{
				"echo >src/vault/b", "cd near && touch vault/b", "rm -r src", "sed -i s/a/b/ src/v*/a",
				"cp x SRC/Vault",
			},
			[]string{"cat src/vault/a", "touch src/vaults", "cp x src"},
		},
		"< src/vault": {
			[]string{
				"cat near/vault/a", "wc <src/vault/a", "curl -d @src/vault/a x", "node --env-file=src/vault/a",
				">src/vault/a",
			},
			[]string{"ls src", "echo src/vault >>.gitignore", "grep src/vault .gitignore"},
		},
		"< **/*.pem":      {[]string{"cat a.pem", "cat src/*"}, []string{"cat a.pem.txt", "cat ../a.pem"}},
		"< $HOME/notes/*": {[]string{"cat away/a", "cat $HOME/notes/a"}, []string{"cat notes/a"}},
	} {
		for _, line := range slices.Concat(test.caught, test.free) {
			where := fresh()
			caught := slices.ContainsFunc(usesOf(tool.Call{Name: "bash"}, line, where), func(u use) bool {
				_, caught := firstCatch(ruleOf(t, rulefile.Deny, rule), u, where)
				return caught
			})
			assert.Equal(t, slices.Contains(test.caught, line), caught, "%s: %s", rule, line)
		}
	}
}

func TestARuleForToolsKnowsThemByEitherName(t *testing.T) {
	call := use{tools: toolNames(tool.Call{Name: "mcp", Reaches: []string{"Git-Hub/delete-repo"}})}
	for rule, want := range map[string]bool{
		"tool git-hub/*": true, "tool */delete_*": true, "tool mcp": true, "tool *": true,
		"tool git/*": false, "tool git-hub/get*": false, "mcp *": false,
	} {
		_, caught := firstCatch(ruleOf(t, rulefile.Deny, rule), call, nil)
		assert.Equal(t, want, caught, rule)
	}
}

func TestOnlyWhatShowsSecretsAsks(t *testing.T) {
	fresh := newHome(t)
	plant(t, fresh(), map[string]string{
		".env": "", "src/.env.local": "", ".env.example": "", ".env.prod.sample": "", "id_rsa": "", "id_rsa.pub": "",
		"keys/a.pem": "-----BEGIN EC PRIVATE KEY-----", "cert.pem": "-----BEGIN CERTIFICATE-----", "talk.key": "slides",
		"agent/auth.json": "", "agent/settings.json": "", "../.ssh/work": "", "../.ssh/config": "",
	})
	require.NoError(t, os.Symlink(".env", filepath.Join(fresh().project, "linked")))
	asks := func(line string) bool { return secretsShown(tool.Call{Name: "bash"}, line, fresh()) != nil }
	for _, line := range []string{
		"cat .env", "cd src; head -n 3 .env.local", "cat .env*", "grep KEY .env", "grep -e KEY .env", "base64 <id_rsa",
		"less keys/*", "sh -c 'cat linked'", "echo $(cat .env)", "jq . agent/auth.json", "cat ~/.ssh/work",
		"sed -n 1p .env",
	} {
		assert.True(t, asks(line), line)
	}
	for _, line := range []string{
		"source .env", "node --env-file .env a.js", "cp .env.example .env", "export $(grep -v '^#' .env | xargs)",
		"env $(cat .env) make", "cat .env.example .env.prod.sample id_rsa.pub cert.pem talk.key",
		"grep .env .gitignore",
		"grep -q KEY .env", "echo A=1 >>.env", "cat .env.missing", "cat src/*", "ls -l .env", "sed -i s/a/b/ .env",
		"cat agent/settings.json ~/.ssh/config", "cat .env | wc -l",
	} {
		assert.False(t, asks(line), line)
	}
}

func TestASearchOverDirectoriesAsksWhereItWouldShowSecrets(t *testing.T) {
	fresh := newHome(t)
	plant(t, fresh(), map[string]string{
		"app/.env": "API_KEY=hush\n", "app/main.go": "API_KEY", "lib/a.go": "API_KEY", ".env.example": "OTHER=",
		"keys/a.pem": "-----BEGIN EC PRIVATE KEY-----",
	})
	asks := func(line string) bool { return secretsShown(tool.Call{Name: "bash"}, line, fresh()) != nil }
	for _, line := range []string{
		"grep -r API_KEY .", "grep -rn KEY=", "cd app && grep -Rhi api_key", `grep -r 'none\|API' *`,
		"egrep -r 'x{9}|API'",
		"grep -rv none app", `grep -r "$x" .`, `grep -r '\<API' --include='.*'`, "grep -r -e none -e hush",
		"grep -r BEGIN",
		"rg --hidden hush", "rg -uu hush", "rg -g .env hush", "rg BEGIN", "find . -name .env -exec cat {} +",
		"find app -type f | xargs grep hush", "cat $(find . -name '.env*')", "diff -rN app lib",
		"find . -name .git -prune -o -type f -exec head {} ';'", "git grep --no-index hush",
	} {
		assert.True(t, asks(line), line)
	}
	for _, line := range []string{
		"grep -r TODO .", "grep -r api_key .", "grep -r 'API|x' .", "grep -rF API.KEY", "grep -r API_KEY lib",
		"grep -r OTHER",
		"grep -rl API_KEY", "grep -r API_KEY --include=*.go", "grep -r API_KEY --exclude='.env*'", "grep API_KEY app",
		"grep -r API_KEY --exclude-dir app", "grep -r hush | wc -l", "rg API_KEY", "rg --hidden -g '!.env' hush",
		"ls | rg BEGIN", "rg --files keys", "find . -name '*.go' | xargs cat", "find . -type f | xargs grep TODO",
		"find . -name .env", "find . -type f | head", "diff -rq app lib", "git grep API_KEY",
	} {
		assert.False(t, asks(line), line)
	}
}

func TestDeniedPathsOutrankLongerRulesOfTheSandbox(t *testing.T) {
	where := newHome(t)()
	in := func(name string) string { return filepath.Join(where.project, name) }
	c := &confinement{where: where}
	c.add(sandbox.Write, where.project, in("kept/open"), in("vault/open"))
	c.add(sandbox.Hidden, in("kept/key"), in("granted"))
	c.applyPathRules(ruleOf(t, rulefile.Allow, "< granted; < vault/open"),
		ruleOf(t, rulefile.Deny, "> kept/*; < vault"))
	for name, want := range map[string]sandbox.Access{
		"a": sandbox.Write, "kept/open": sandbox.Read, "kept/key": sandbox.Hidden, "vault/open": sandbox.Hidden,
		"granted": sandbox.Read,
	} {
		assert.Equal(t, want, c.Access(in(name)), name)
	}
}
