// A patch asks the storage some fifty small questions, and on a disk an `await` costs more than the answer. So the code
// that asks them is synchronous. Where the storage answers with a promise, `settled` waits and runs that code again:
//
//   const look = new Look(reader);
//   const isRepository = await settled(() => look.stat("/app/.git") !== undefined);
import { type Awaitable, type Entry, type FileReader, isPending } from "./port.js";

/** Thrown, and caught by `settled` alone. */
class Unanswered {
  constructor(readonly answer: PromiseLike<unknown>) {}
}

class Failure {
  constructor(readonly error: unknown) {}
}

type Answers<T> = Map<string, T | Failure>;

/** `work` may be stopped at any question to a `Look`, so what it has done by then must be safe to do again. */
export function settled<T>(work: () => T): Awaitable<T> {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Unanswered)) throw error;
    return Promise.resolve(error.answer).then(() => settled(work));
  }
}

/** One look at a storage: it asks each question once. Use it inside `settled`. */
export class Look {
  private readonly entries: Answers<Entry | undefined> = new Map();
  private readonly listings: Answers<readonly string[]> = new Map();
  private readonly targets: Answers<string> = new Map();
  private readonly contents: Answers<Uint8Array> = new Map();

  constructor(readonly reader: FileReader) {}

  stat(path: string): Entry | undefined {
    return this.ask(this.entries, this.reader.stat, path);
  }

  list(folder: string): readonly string[] {
    return this.ask(this.listings, this.reader.list, folder);
  }

  readLink(path: string): string {
    return this.ask(this.targets, this.reader.readLink, path);
  }

  read(path: string): Uint8Array {
    return this.ask(this.contents, this.reader.read, path);
  }

  forget(): void {
    for (const answers of [this.entries, this.listings, this.targets, this.contents]) answers.clear();
  }

  private ask<T>(answers: Answers<T>, question: (path: string) => Awaitable<T>, path: string): T {
    if (answers.has(path)) {
      const known = answers.get(path) as T | Failure;
      if (known instanceof Failure) throw known.error;
      return known;
    }
    const answer = question.call(this.reader, path);
    if (isPending(answer)) throw new Unanswered(keep(answers, path, answer));
    answers.set(path, answer);
    return answer;
  }
}

const keep = <T>(answers: Answers<T>, path: string, answer: PromiseLike<T>): PromiseLike<unknown> =>
  answer.then(
    (value) => answers.set(path, value),
    (error) => answers.set(path, new Failure(error)),
  );
