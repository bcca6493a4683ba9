package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/agent/manifest"

	"github.com/spf13/cobra"

	"archimedes/cli/internal/commit"
	"archimedes/internal/agent/engine"
	"archimedes/internal/front/studio/preferences"
	"archimedes/internal/store/session"
	"archimedes/internal/term"
	"archimedes/plugin"
)

func newCommitCommand(p *process) *cobra.Command {
	var request commit.Request
	cmd := &cobra.Command{
		Use:     "commit-message [hint...]",
		Short:   "Write a commit message for the staged changes, or else for all",
		Example: `  archimedes commit-message | git commit --edit --file -`,
		RunE: func(cmd *cobra.Command, hint []string) error {
			saved, _ := preferences.Load(p.AgentDir()) // Studio's settings page shows its problems
			if !cmd.Flags().Changed("model") {
				request.Model = saved.CommitModel
			}
			if !cmd.Flags().Changed("prompt") {
				request.Prompt = saved.CommitMessagePrompt
			}
			request.Language = cmp.Or(request.Language, saved.CommitLanguage)
			request.Hint = strings.Join(hint, " ")
			return p.writeCommitMessage(cmd.Context(), request)
		},
	}
	cmd.Flags().StringVar(&request.Language, "language", "", "write in this `language` instead of English")
	cmd.Flags().StringVar(&request.Model, "model", "", "use the model that matches [provider/]`pattern`[:thinking]")
	cmd.Flags().StringVar(&request.Prompt, "prompt", "", "replace the instructions by this `text`")
	languages := cobra.FixedCompletions(preferences.CommitLanguages(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("language", languages)
	return cmd
}

func (p *process) writeCommitMessage(ctx context.Context, request commit.Request) error {
	languages := preferences.CommitLanguages()
	at := slices.IndexFunc(languages, func(known string) bool { return strings.EqualFold(known, request.Language) })
	if at < 0 {
		return fmt.Errorf("--language must be one of %s, not %q", strings.Join(languages, ", "), request.Language)
	}
	request.Language = languages[at]
	changes, err := commit.Changes(ctx, p.Env, p.WorkDir)
	if err != nil {
		return err
	}

	// An engine chooses the model and signs in as it would for a chat.
	var models plugin.Models
	asker := plugin.Plugin{ID: "commit", Required: true, Setup: func(_ context.Context, host plugin.Host) error {
		models = host
		return nil
	}}
	unsaved := session.New(session.Spec{WorkDir: p.WorkDir})
	e := engine.New(p.services(manifest.List{asker}), engine.Options{}, unsaved)
	defer e.Close()
	e.Start()
	message, err := commit.Write(ctx, models, request, changes)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(p.stdout, term.Plain(message))
	return err
}
