import type { Engine } from '../core/engine';
import { TokenMeter } from '../core/providers/anthropic/counting/meter';
import { Catalogue } from '../core/providers/catalogue';
import { Projects } from './files/project';
import type { Host } from './host';

/** The files of one run, each under its nearest configuration, or all under `configFile`. */
export class Workspace {
  readonly projects: Projects;
  private readonly meter: TokenMeter;

  constructor(
    readonly host: Host,
    configFile?: string,
  ) {
    this.projects = new Projects(host.files, configFile);
    this.meter = new TokenMeter(host.counter);
  }

  async engineFor(file: string): Promise<Engine> {
    return { catalogue: new Catalogue((await this.projects.of(file)).config), meter: this.meter };
  }
}
