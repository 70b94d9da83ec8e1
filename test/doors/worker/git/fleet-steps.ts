import { landCommit } from "../../../../src/doors/worker/git/land-commit.js";
import { Repository } from "../../../../src/doors/worker/git/repository.js";
import { openForReview, openForWork } from "../../../../src/doors/worker/git/task-worktrees.js";
import { writeFiles } from "../../../support/repository.js";

/** The git steps of a fleet, with no store. */
export async function stepsIn(repo, land = {}, folder = repo.folder) {
  const repository = await Repository.open(folder, land, repo.env);
  const kept = [];
  const about = (id) => ({
    ...{ repository, signal: new AbortController().signal, log() {}, onKept: (each) => kept.push(each) },
    task: { task_id: id, title: `Do ${id}`, created_at: "2027-01-01T00:00:00.000Z" },
  });
  const opening = (id) => ({ ...about(id), attempt: 1, agent: "builder-1", prepare: land.prepare });
  const open = (id) => openForWork(opening(id));
  async function build(id, files) {
    const place = await open(id);
    writeFiles(place.folder, files);
    return place.close("reported");
  }
  const merge = (id, { commit }, confirm = async () => {}) => landCommit({ ...about(id), land, commit, confirm });
  return {
    ...{ repository, kept, open, build, merge },
    review: (id, branch) => openForReview(opening(id), branch.commit),
    buildAndLand: async (id, files) => merge(id, await build(id, files)),
  };
}
