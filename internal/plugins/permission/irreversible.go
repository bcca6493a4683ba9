package permission

import (
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

const (
	tearsDown = "deletes infrastructure or what it holds"
	publishes = "publishes something, which cannot be taken back"
)

// finalVerbs returns a tool's subcommands that cannot be undone, with commas between them.
func finalVerbs(program string) (verbs string, reason i18n.ID) {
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
	case "npm", "pnpm", "yarn", "bun", "lerna", "changeset", "deno", "jsr", "vsce", "ovsx", "poetry", "uv", "hatch",
		"flit", "pdm", "maturin":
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
func irreversible(c *script.Command) i18n.ID {
	program, args := c.Program, texts(c.Args)
	if onlyRehearses(c) {
		return ""
	}
	for range script.MaxDepth {
		if reason := finalUse(program, args); reason != "" {
			return reason
		}
		if reason := finalUseInside(program, args); reason != "" {
			return reason
		}
		program, args = launched(program, args)
		if program == "" {
			break
		}
	}
	return ""
}

// onlyRehearses knows a dry run and a call for help.
func onlyRehearses(c *script.Command) bool {
	const flags = "--dry-run --dry-run=client --dry-run=server --dry-run=true --dryrun --snapshot --help -help"
	args := texts(c.Args)
	last := len(args) - 1
	if last < 0 || args[last] == "-h" || slices.ContainsFunc(args, func(arg string) bool { return oneOf(arg, flags) }) {
		return true
	}
	switch c.Program {
	case "make", "just", "rake", "cargo":
		return script.ReadFlags(c.Args, "-C -f -I -o -W -p -F -Z").Has("-n --just-print --recon")
	case "aws":
		return args[last] == "help" && (last == 0 || !strings.HasPrefix(args[last-1], "-"))
	case "gcloud":
		return args[0] == "help"
	}
	return false
}

// remoteDeletion lets a DELETE through that goes to a server on this machine, which is likely one under development.
func remoteDeletion(c *script.Command) i18n.ID {
	if !oneOf(c.Program, "gh glab curl wget") {
		return ""
	}
	flags := script.ReadFlags(c.Args,
		"-X --method --request -H --header -d --data -u --user -o --output -w --write-out -b")
	isDelete := func(method script.Word) bool {
		return strings.EqualFold(strings.TrimPrefix(method.Text, "="), "delete")
	}
	if !slices.ContainsFunc(flags.Values("-X --method --request"), isDelete) {
		return ""
	}
	addresses := texts(append(flags.Operands, flags.Values("--url")...))
	isRemote := func(address string) bool { return strings.Contains(address, "://") && !isLocal(address) }
	return when(!slices.ContainsFunc(addresses, isLocal) || slices.ContainsFunc(addresses, isRemote),
		"deletes something on a server")
}

func isLocal(address string) bool {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	authority, _, _ := strings.Cut(address, "/")
	authority = authority[strings.LastIndex(authority, "@")+1:]
	host, _, _ := strings.Cut(authority, ":")
	return oneOf(host, "localhost 127.0.0.1 0.0.0.0") || strings.HasSuffix(host, ".localhost") ||
		strings.HasPrefix(authority, "[::1]")
}

func finalUse(program string, args []string) i18n.ID {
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
		return when(invokes(args, "apply -destroy, apply -auto-approve, apply --auto-approve"),
			"can delete infrastructure")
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
func finalUseInside(program string, args []string) i18n.ID {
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

const launchVerbs = "run exec dlx x"

// launched returns the tool that a launcher such as npx, bundle exec or python -m runs, or "".
func launched(program string, args []string) (string, []string) {
	const launchers = "npx pnpx bunx uvx pipx npm pnpm yarn bun bundle uv poetry pipenv pdm"
	if !isInterpreter(program) && !oneOf(program, launchers) {
		return "", nil
	}
	at := slices.IndexFunc(args, func(arg string) bool {
		return !strings.HasPrefix(arg, "-") && !oneOf(arg, launchVerbs)
	})
	if at < 0 {
		return "", nil
	}
	name, _, _ := strings.Cut(path.Base(args[at]), "@")
	return name, args[at+1:]
}
