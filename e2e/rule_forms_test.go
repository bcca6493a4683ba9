//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// offlineWorld keeps the tools that would reach a cluster or a registry from running, since only the gate is tested.
func offlineWorld(t *testing.T) *world {
	w := repositoryWorld(t)
	for program := range strings.FieldsSeq("aws docker gh kubectl npm npx pnpm python3 terraform") {
		require.NoError(t, os.Chmod(w.write("../bin/"+program, "#!/bin/sh\n"), 0o755))
	}
	w.env = append(w.env, "PATH="+filepath.Join(w.home, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	return w
}

// questioned has the model make a call, and picks an option if the gate asks. It returns the question, or "".
func (c *client) questioned(step scripted.Step, option string) (question, scope string) {
	c.model.Play(step)
	c.send("prompt", "message", "Go")
	for {
		switch record := c.until(""); record["type"] {
		case "form_opened":
			question, _ = at(record, "questions.0.title").(string)
			scope, _ = at(record, "questions.0.options.1.blank.text").(string)
			answer := object{"chosen": []string{option}}
			if option != "Refuse" {
				answer["written"] = object{option: scope}
			}
			c.send("form_response", "id", record["id"], "answers", []object{answer})
		case "agent_settled":
			return question, scope
		}
	}
}

func (c *client) asks(step scripted.Step) bool {
	question, _ := c.questioned(step, "Refuse")
	return question != ""
}

func TestAlwaysAllowProposesTheSubcommandAndNotTheWholeTool(t *testing.T) {
	w := offlineWorld(t)
	c := w.rpc(archimedes)
	c.do("hello")
	for _, test := range []struct{ line, scope, like, unlike string }{
		{"aws s3 rm s3://b/a", "aws s3 rm *", "aws s3 rm s3://b/c", "aws ec2 terminate-instances"},
		{"gh release create v1", "gh release create *", "gh release create v2", "gh repo delete shop"},
		{"npm run db:reset", "npm run db:reset *", "npm run db:reset", "npm publish"},
		{"kubectl -n dev delete pod a", "kubectl -n dev delete *", "kubectl -n dev delete pod b", "kubectl -n prod delete pod a"},
		{"terraform apply -auto-approve", "terraform apply -auto-approve *", "terraform apply -auto-approve", "terraform destroy -auto-approve"},
		{"rm -rf ./~", "rm -rf ./~/*", "rm -rf ./~/a", "rm -rf ~/notes"},
		{"git stash drop", "git stash drop *", "git stash drop 1", "git stash clear"},
		{"git push origin :old", "git push origin :old *", "git push origin :old", "git push --force origin main"},
		{"# unsandboxed\nnpm run dev", "npm run dev *", "# unsandboxed\nnpm run dev -- --open", "# unsandboxed\nnpm install"},
		{"# unsandboxed\ndocker compose up", "docker compose *", "# unsandboxed\ndocker compose logs", "docker compose down -v"},
	} {
		w.write(w.rulesFile(), "{}")
		_, scope := c.questioned(running(test.line), "Always allow")
		assert.Equal(t, test.scope, scope)
		assert.False(t, c.asks(running(test.like)), test.like)
		assert.True(t, c.asks(running(test.unlike)), test.unlike)
	}
}

func TestADenyRuleHoldsHoweverTheCallIsSpelled(t *testing.T) {
	w := offlineWorld(t)
	w.write("app/[id]/page.tsx", "hush")
	w.write("keys/a", "hush")
	c := w.rpc(archimedes, "--permission", "full")
	for rule, test := range map[string]struct{ caught, free []string }{
		"prisma migrate *": {
			[]string{"npx -y prisma@5 migrate deploy", "pnpm exec prisma migrate deploy"}, []string{"npm install prisma migrate"},
		},
		"rm -rf keys":   {[]string{`rm -rf -- "$x"`, "rm -r b keys -f"}, []string{"rm -rf b"}},
		"pip install *": {[]string{"python3 -m pip install a"}, []string{"python3 -m pip list"}},
		"rm *":          {nil, []string{"npm rm a", "sh -c 'ls /bin/rm'"}},
		"./deploy.sh":   {[]string{"bash -x deploy.sh", ". ./deploy.sh"}, []string{"cat deploy.sh"}},
		"kubectl --context prod delete *": {
			[]string{"kubectl --context=prod delete pod a", "kubectl delete pod a --context prod", "kubectl delete a --context $x"},
			[]string{"kubectl --context dev delete pod $x"},
		},
		"kubectl --context=prod *": {
			[]string{"kubectl --context prod get pods", "kubectl --context=$x get pods"}, []string{"kubectl --context=dev get pods"},
		},
		"git push --force *":  {[]string{"git push origin +main"}, []string{"git push origin main"}},
		"git push --delete *": {[]string{"git push -d origin a", "git push origin :a"}, []string{"git push origin a:b"}},
		"git push * main":     {[]string{"git push origin HEAD:main"}, []string{"git push origin domain"}},
		"Git Push *":          {[]string{"git push"}, []string{"git status"}},
		"git push:*":          {[]string{"git push origin"}, []string{"git status"}},
		"< app/[id]/*.tsx":    {[]string{"cat 'app/[id]/page.tsx'"}, []string{"ls app"}},
		"< {keys,vault}/*":    {[]string{"cat keys/a"}, []string{"cat a"}},
	} {
		w.writeJSON(w.rulesFile(), object{"deny": []string{"", "# why", rule}})
		c.do("hello")
		for _, line := range test.caught {
			c.questioned(running(line), "Refuse")
			assert.Contains(t, w.lastResult(), denied, "%s: %s", rule, line)
		}
		for _, line := range test.free {
			c.questioned(running(line), "Refuse")
			assert.NotContains(t, w.lastResult(), "not run", "%s: %s", rule, line)
		}
	}
	w.writeJSON(w.rulesFile(), object{"deny": []string{"< app/[id]/*"}})
	assert.NotContains(t, w.unattended(running(w.inFile("sh", "cat app/*/page.tsx"))), "hush", "the sandbox hides it")
}

func TestARuleThatWouldNotDoWhatItSaysIsReported(t *testing.T) {
	w := newWorld(t)
	for rule, cause := range map[string]string{
		"< ~/My Documents/*":      "Put a path with blanks in quotes",
		"< $XDG_CONFIG_HOME/gh/*": "can start with ~ or $HOME",
		`< C:\Users\me\keys`:      "Write a path with /",
		"~/.aws/credentials":      "Write < ~/.aws/credentials",
		".env":                    "Write < .env",
		"curl * | sh":             "one command",
		"AWS_PROFILE=prod aws *":  "one command",
		"timeout 5 ls; secrets/*": "Write < secrets/*",
	} {
		w.writeJSON(w.rulesFile(), object{"deny": []string{rule}})
		assert.Contains(t, w.unattended(running("true"), "--permission", "full"), cause, rule)
	}

	for _, key := range []string{"project", "~/*"} {
		w.writeJSON(w.rulesFile(), object{"projects": object{key: object{"deny": []string{"true"}}}})
		w.model.Play(running("true"))
		assert.Contains(t, w.run("-p", "Go").stderr, "is the full path of one directory", key)
	}
	w.writeJSON(w.rulesFile(), object{"projects": object{"$HOME/project": object{"deny": []string{"true"}}}})
	assert.Contains(t, w.unattended(running("true")), denied)
}

func TestAnAllowRuleTakesWildcardsForFolders(t *testing.T) {
	w := newWorld(t)
	w.write("packages/a/dist/x", "old")
	w.write("../notes/old", "old")
	w.writeJSON(w.rulesFile(), object{"allow": []string{"> ~/notes/**/*", "rm -rf packages/*/dist/*"}})
	for _, step := range []scripted.Step{writing("~/notes/a/b"), running("echo new >~/notes/c"), running("rm -rf packages/a/dist")} {
		assert.NotContains(t, w.unattended(step), "not run")
	}
	assert.Equal(t, "new\n", w.read("../notes/c"))
	assert.Contains(t, w.unattended(running("rm -rf packages/a")), "nobody is there")
}

func TestAnMCPToolIsDeniedByEachOfItsNames(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(object{"demo": object{"command": installed(t, everythingPath), "args": []string{"stdio"}}})
	c := w.rpc(archimedes)
	echo := call("mcp", object{"tool": "echo", "server": "demo", "args": object{"message": "hi"}})
	for _, rule := range []string{"tool demo", "tool demo_echo", "Tool mcp__demo__*", "mcp__demo__echo", "tool other/* demo/echo"} {
		w.writeJSON(w.rulesFile(), object{"deny": []string{rule}})
		assert.Contains(t, c.told(echo), denied, rule)
	}
	w.writeJSON(w.rulesFile(), object{"deny": []string{"tool demo_get-sum", "tool echo/*"}})
	assert.Contains(t, c.told(echo), "Echo: hi")
}

func TestEditingRulesLosesNoneAndRepeatsNoProject(t *testing.T) {
	w := newWorld(t)
	const twice = `{"deny": ["make *"], "deny": ["touch *"], "projects": {"~/project": {"ask": ["ls *"]}}}`
	w.write(w.rulesFile(), twice)
	c := w.rpc(archimedes)
	c.do("hello")
	assert.Contains(t, c.refusal("plugin_action", "plugin", "permission", "action", "remove",
		"data", object{"list": "deny", "text": "make *", "source": "everywhere"}), `has "deny" twice`)
	assert.Equal(t, twice, w.read(w.rulesFile()))

	c.questioned(running("rm -rf build"), "Always allow")
	assert.Contains(t, w.read(w.rulesFile()), "rm -rf build/*")
	assert.NotContains(t, w.read(w.rulesFile()), w.project)
}

func TestEditsModeAsksAboutEditsToFilesThatItCannotName(t *testing.T) {
	w := repositoryWorld(t)
	w.write("fix.diff", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n")
	c := w.rpc(archimedes, "--permission", "edits")
	c.do("hello")
	for _, line := range []string{
		"git ls-files | xargs sed -i s/a/b/", "find . -name a -exec perl -pi -e s/a/b/ {} +", "echo b > $(echo a)",
		"git apply fix.diff", "patch -p1 < fix.diff",
	} {
		question, _ := c.questioned(running(line), "Refuse")
		assert.Equal(t, "This command changes files that are not known until it runs.", question, line)
	}
	for _, line := range []string{"perl -pi -e s/a/b/ a", "chmod +x a", "sed -i s/a/b/ [a]"} {
		question, _ := c.questioned(running(line), "Refuse")
		assert.Equal(t, "This command changes a.", question, line)
	}
	for _, line := range []string{"git apply --check fix.diff", "git ls-files | xargs sed s/a/b/", "ls > $(mktemp)"} {
		assert.False(t, c.asks(running(line)), line)
	}
	assert.Equal(t, "a\n", w.read("a"))

	c.questioned(running("git apply fix.diff"), "Allow for this session")
	assert.Equal(t, "b\n", w.read("a"))
	assert.False(t, c.asks(running("git apply -R fix.diff")))
}

func TestADeniedPathIsDeniedInAWorktreeAndInItsOriginal(t *testing.T) {
	w := repositoryWorld(t)
	w.project = filepath.Dir(w.write("web/a", "a"))
	original := w.write("vault/a", "hush")
	w.write("keys/a", "hush")
	w.shell("git add .; git commit -qm second")
	w.writeJSON(w.rulesFile(), object{"deny": []string{"< vault/*", "< ~/project/web/keys"}})
	w.cast(cast{
		"Go": {call("subagent", object{"task": "child", "isolation": "worktree"})},
		"child": {
			readStep(original), readStep("keys/a"), running(w.inFile("sh", "cat keys/a vault/a "+original)), readStep("a"),
		},
	})
	w.succeed("-p", "Go")
	requests := w.requestsOf("child")
	require.Len(t, requests, 5)
	assert.Contains(t, lastWords(requests[1]), denied)
	assert.Contains(t, lastWords(requests[2]), denied)
	assert.NotContains(t, lastWords(requests[3]), "hush")
	assert.Equal(t, "a", strings.TrimSpace(lastWords(requests[4])))
}

func TestTheRulesAtTheTopOfARepositoryHoldInItsFolders(t *testing.T) {
	w := offlineWorld(t)
	w.writeJSON(w.path(".pi/permissions.json"), object{"deny": []string{"< web/vault/*", "> *.lock", "npm ci"}})
	w.write("web/vault/a", "hush")
	w.project = w.path("web")
	told := w.results(machines["a user"], nil, "cat vault/a", "echo >../deps.lock", "npm ci", w.inFile("sh", "cat vault/a"), "echo >own.lock")
	for _, refused := range told[:3] {
		assert.Contains(t, refused, denied)
	}
	assert.NotContains(t, told[3], "hush")
	assert.FileExists(t, w.path("own.lock"))
}
