import type { Engine } from '../core/engine';
import { TokenMeter } from '../core/providers/meter';
import { Catalogue } from '../core/providers/catalogue';
import { Project, Projects } from './files/project';
import type { Host } from './host';

/** The files of one run, each under its nearest configuration, or all under `configFile`. */
export class Workspace {
  readonly projects: Projects;
  private readonly meter: TokenMeter;
  private readonly engines = new Map<Project, Engine>();

  constructor(
    readonly host: Host,
    readonly configFile?: string,
  ) {
    this.projects = new Projects(host.files, configFile);
    this.meter = new TokenMeter(host.counter);
  }

  /** The same one for every file under one configuration. */
  async engineFor(file: string): Promise<Engine> {
    const project = await this.projects.of(file);
    const engine = this.engines.get(project) ?? {
      catalogue: new Catalogue(project.config, this.host.nowMs()),
      meter: this.meter,
    };
    this.engines.set(project, engine);
    return engine;
  }
}
