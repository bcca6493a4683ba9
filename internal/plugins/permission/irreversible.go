package permission

import (
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

const (
	tearsDown = "deletes infrastructure or what it holds"
	publishes = "publishes something, which cannot be taken back"
)

// finalVerbs returns a tool's subcommands that cannot be undone, with commas between them.
func finalVerbs(program string) (verbs, reason string) {
	switch program {
	case "terraform", "tofu", "terragrunt", "cdk", "cdktf", "vagrant", "pulumi":
		return "destroy, down, state rm, stack rm, workspace delete, run-all destroy", tearsDown
	case "kubectl", "oc", "eksctl", "kind", "minikube", "sam":
		return "delete, drain", tearsDown
	case "helm", "helmfile":
		return "uninstall, delete, del, destroy", tearsDown
	case "serverless", "sls", "sst", "vercel":
		return "remove, rm", tearsDown
	case "fly", "flyctl", "heroku":
		return "destroy, apps destroy, volumes destroy, apps:destroy, pg:reset", tearsDown
	case "gsutil":
		return "rm, rb", tearsDown
	case "prisma":
		return "migrate reset, db push --force-reset, db push --accept-data-loss", dropsData
	case "rails", "rake":
		return "db:drop, db:drop:all, db:reset, db:purge, db:migrate:reset, db:schema:load, db:truncate_all, db:seed:replant", dropsData
	case "artisan":
		return "migrate:fresh, migrate:reset, migrate:refresh, db:wipe", dropsData
	case "manage.py", "django-admin":
		return "flush, reset_db", dropsData
	case "supabase", "dbmate", "flyway", "liquibase", "alembic", "sqlx", "diesel":
		return "db reset, drop, clean, drop-all, dropall, downgrade base, database drop, database reset", dropsData
	case "sequelize", "sequelize-cli", "typeorm", "knex", "console":
		return "db:drop, db:migrate:undo:all, schema:drop, migrate:rollback --all, doctrine:database:drop, doctrine:schema:drop", dropsData
	case "drizzle-kit":
		return "push --force", dropsData
	case "dotnet":
		return "ef database drop", dropsData
	case "mix":
		return "ecto.drop, ecto.reset", dropsData
	}
	return "", ""
}

// publishingVerbs is finalVerbs for those that publish, or withdraw what was published.
func publishingVerbs(program string) string {
	switch program {
	case "npm", "pnpm", "yarn", "bun", "lerna", "changeset", "deno", "jsr", "vsce", "ovsx", "poetry", "uv", "hatch", "flit", "pdm", "maturin":
		return "publish, unpublish, npm publish, run publish"
	case "cargo":
		return "publish, yank"
	case "twine":
		return "upload"
	case "gem", "nuget", "helm", "pod":
		return "push, yank, trunk push"
	case "docker", "podman", "buildah", "docker-compose":
		return "push, image push, manifest push, compose push, build --push, buildx build --push"
	case "dotnet":
		return "nuget push"
	case "dart", "flutter":
		return "pub publish"
	case "mix":
		return "hex.publish"
	case "mvn", "mvnw", "gradle", "gradlew":
		return "deploy, publish"
	case "goreleaser":
		return "release"
	case "gh", "glab":
		return "release create, release upload, release delete, release delete-asset, repo delete"
	}
	return ""
}

// irreversible knows the tools that change something beyond this machine's files, where rewind does not reach.
func irreversible(c *script.Command) string {
	program, args := c.Program, texts(c.Args)
	if slices.ContainsFunc(args, isRehearsal) || len(args) > 0 && args[len(args)-1] == "-h" {
		return ""
	}
	for range script.MaxDepth {
		if reason := finalUse(program, args); reason != "" {
			return reason
		}
		if reason := finalUseInside(program, args); reason != "" {
			return reason
		}
		if program, args = launched(program, args); program == "" {
			break
		}
	}
	return ""
}

func isRehearsal(arg string) bool {
	return oneOf(arg, "--dry-run --dry-run=client --dry-run=server --dry-run=true --dryrun --snapshot --help -help")
}

func finalUse(program string, args []string) string {
	verbs, reason := finalVerbs(program)
	runs := func(verbs string) bool { return invokes(args, verbs) }
	if oneOf(program, "rails rake mvn mvnw gradle gradlew") { // any operand is a task
		runs = func(verbs string) bool {
			for i := range args {
				if (i == 0 || !oneOf(args[i-1], "-x --exclude-task -pl -P -p")) && invokes(args[i:i+1], verbs) {
					return true
				}
			}
			return false
		}
	}
	switch {
	case runs(verbs):
		return reason
	case runs(publishingVerbs(program)):
		return publishes
	case program == "pg_restore":
		return when(invokes(args, "--clean, -c"), dropsData)
	case program == "yarn" && len(args) > 2 && args[0] == "workspace":
		return finalUse(program, args[2:])
	case oneOf(program, "terraform tofu terragrunt"):
		return when(invokes(args, "apply -destroy, apply -auto-approve, apply --auto-approve"), "can delete infrastructure")
	case program == "aws":
		deletes := func(arg string) bool {
			return strings.HasPrefix(arg, "delete-") || strings.HasPrefix(arg, "terminate-")
		}
		return when(slices.ContainsFunc(args, deletes) || invokes(args, "s3 rm, s3 rb, s3 sync --delete"), tearsDown)
	case oneOf(program, "gcloud az doctl wrangler"):
		return when(slices.Contains(args, "delete") || invokes(args, "storage rm"), tearsDown)
	case oneOf(program, "npm pnpm yarn bun make just"):
		return when(invokes(args, "db:reset, db:drop, db-reset, reset-db, run db:reset, run db:drop"), dropsData)
	}
	return ""
}

// finalUseInside finds a tool that is run in a container or a workspace, behind flags and names that only it can read.
func finalUseInside(program string, args []string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" && program != "pnpm" })
	if at < 0 || !oneOf(program, "docker docker-compose podman kubectl pnpm") {
		return ""
	}
	for i := at + 1; i < len(args); i++ {
		if reason := finalUse(path.Base(args[i]), args[i+1:]); reason != "" {
			return reason
		}
	}
	return ""
}

// invokes reports whether the arguments start with one of the subcommands, and have the flags that it names.
func invokes(args []string, verbs string) bool {
	for verb := range strings.SplitSeq(verbs, ", ") {
		rest, matches := args, verb != ""
		for word := range strings.FieldsSeq(verb) {
			if strings.HasPrefix(word, "-") {
				matches = matches && slices.Contains(args, word)
			} else if at := operandAt(rest, word); at >= 0 {
				rest = rest[at+1:]
			} else {
				matches = false
			}
		}
		if matches {
			return true
		}
	}
	return false
}

// operandAt finds a word before which there are only flags and what may be their values, or returns -1.
func operandAt(args []string, word string) int {
	mayBeValue := false
	for i, arg := range args {
		isFlag := strings.IndexAny(arg, "-+") == 0
		if arg == word {
			return i
		} else if !isFlag && !mayBeValue {
			break
		}
		mayBeValue = isFlag && !strings.Contains(arg, "=")
	}
	return -1
}

// launched returns the tool that a launcher such as npx, bundle exec or python -m runs, or "".
func launched(program string, args []string) (string, []string) {
	const launchers = "npx pnpx bunx uvx pipx npm pnpm yarn bun bundle uv poetry pipenv pdm"
	if !isInterpreter(program) && !oneOf(program, launchers) {
		return "", nil
	}
	at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !oneOf(arg, "run exec dlx x") })
	if at < 0 {
		return "", nil
	}
	name, _, _ := strings.Cut(path.Base(args[at]), "@")
	return name, args[at+1:]
}
