import { render } from 'preact';
import './styles/base.css';
import './styles/shell.css';
import './styles/overview.css';
import './styles/request.css';
import './styles/views.css';
import { App } from './app';

render(<App />, document.getElementById('app') as HTMLElement);
